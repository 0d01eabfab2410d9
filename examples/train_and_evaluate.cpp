// Fine-tunes the shipped model on a labelled set, and scores it on the set's test split.

#include <iostream>
#include <string>

#include <circledet/evaluate.hpp>
#include <circledet/train.hpp>

int main(int argc, char** argv) try {
    if (argc != 4) throw circledet::Error("usage: train_and_evaluate SET MINUTES RUN");
    const circledet::Dataset dataset = circledet::read_dataset(argv[1]);

    circledet::TrainOptions options{.out = argv[3], .minutes = std::stod(argv[2])};
    options.on_epoch = [](const circledet::EpochRecord& record) {
        if (record.validation)
            std::cout << "epoch " << record.epoch << ": AP50 " << record.validation->ap50 << '\n';
    };
    const circledet::TrainSummary summary = circledet::train(dataset, options);

    const circledet::Evaluation evaluation = circledet::evaluate(dataset, {.models = {summary.model}});
    circledet::write_report(evaluation, options.out / "report");
    std::cout << circledet::summary_table(evaluation);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
