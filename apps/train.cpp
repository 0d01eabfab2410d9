#include "circledet/train.hpp"

#include <memory>

#include <fmt/format.h>

#include "command.hpp"
#include "mpi_cluster.hpp"
#include "progress_bar.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-train --data my-photos --out runs/first
  circledet-train --unlabelled new-greenhouse --out runs/adapted
  circledet-train --data my-photos --out runs/first --resume
  circledet-train --data may june --single-class tomato --minutes 30 --out runs/both
  circledet-train --data my-photos --config tomatodet --device cuda --out runs/paper
  mpirun -n 4 circledet-train --data my-photos --config tomatodet --out runs/paper)";

struct Arguments {
    std::vector<std::filesystem::path> sets;
    ReadOptions read;
    TrainOptions train;
};

const char* name_of(ScoredOn photos) {
    return photos == ScoredOn::val_photos ? "val" : "train";
}

void show_progress(TrainOptions& options, ProgressBar& bar) {
    options.on_message = say;
    options.on_step = [&bar, shown = options.cluster.rank == 0](const TrainProgress& progress) {
        catch_interrupts();
        if (shown)
            bar.show(progress.done, progress.seconds_left,
                     fmt::format("epoch {}, loss {:.2f}", progress.epoch + 1, progress.loss));
        return !interrupted();
    };
    options.on_epoch = [&bar](const EpochRecord& record) {
        if (!record.validation) return;
        bar.clear();
        say(fmt::format("epoch {:>4}  {:5.1f} min  loss {:.3f}  {} AP50 {:.1f}  AP {:.1f}  F1 {:.1f}{}",
                        record.epoch, record.seconds / 60, record.heatmap_loss + record.circle_loss,
                        name_of(record.scored_on), 100 * record.validation->ap50, 100 * record.validation->ap,
                        100 * record.validation->f1, record.best ? "  saved" : ""));
    };
}

std::string last_line(const TrainSummary& summary) {
    if (summary.scored_on == ScoredOn::nothing)
        return "learned from model-labelled photos; label a few yourself to measure it with circledet-eval";
    const Validation& best = summary.validation;
    std::string line =
        fmt::format("{} AP50 {:.1f}, F1 {:.1f} at threshold {:.2f}", name_of(summary.scored_on),
                    100 * best.ap50, 100 * best.f1, best.threshold);
    if (const auto& before = summary.before) {
        const bool classes = best.any_class_ap50 != best.ap50 || before->any_class_ap50 != before->ap50;
        line += fmt::format("; {}AP50 {:.1f} before and {:.1f} after", classes ? "regardless of class, " : "",
                            100 * before->any_class_ap50, 100 * best.any_class_ap50);
    }
    return summary.scored_on == ScoredOn::val_photos ? line : line + ", on the photos that it learned";
}

int report(const TrainSummary& summary) {
    say(fmt::format("{} steps; {:.1f} crops a second; {:.1f}% of the time in the network", summary.steps,
                    summary.crops_per_second, 100 * summary.network_share));
    if (summary.kept_start) say("training has not improved on the starting model, so its weights are kept");
    print(fmt::format("{}: {}\n", summary.model.string(), last_line(summary)));
    if (!summary.finished) say("stopped and saved; add --resume to go on");
    if (summary.finished && summary.scored_on != ScoredOn::nothing && summary.validation.f1 < 0.05)
        say("the model finds next to nothing: train longer, and look at the labels with circledet-data draw");
    if (summary.unreadable_photos > 0)
        say(fmt::format("photos that could not be read: {}", summary.unreadable_photos));
    return summary.finished && summary.unreadable_photos == 0 ? done : failed;
}

int run_training(Arguments& arguments) {
    keep_freed_memory();
    TrainOptions& options = arguments.train;
    options.cluster = join_cluster();
    options.threads = use_threads(options.threads);
    const Dataset dataset = arguments.sets.empty() ? Dataset{} : read_sets(arguments.sets, arguments.read);
    ProgressBar bar;
    show_progress(options, bar);
    const TrainSummary summary = train(dataset, options);
    bar.clear();
    if (options.cluster.size > 1)
        say(fmt::format("rank {} ends with weights {}", options.cluster.rank, summary.weights_hash));
    const int status = options.cluster.rank == 0 ? report(summary) : done;
    leave_cluster();
    return status;
}

Action define(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    TrainOptions& options = arguments->train;
    app.description("Trains a detector of round objects on your photos, labelled or not.")->footer(examples);
    CLI::Option_group* photos = app.add_option_group("Photos", "What to learn from");
    photos->require_option(1, 0);
    photos->add_option("--data", arguments->sets, "Folders, zips or label files, in any supported format")
        ->type_name("SET");
    photos
        ->add_option("--unlabelled", options.unlabelled,
                     "Folders of photos or videos, which the teacher labels")
        ->type_name("DIR");
    app.add_option("--out", options.out, "The run's folder; the best model is RUN/model.onnx")
        ->type_name("RUN")
        ->required();
    app.add_option("--config", options.config,
                   "fine-tune (default; nano for a new network), mobile, small, tomatodet, or a JSON file")
        ->type_name("NAME|FILE");
    app.add_option("--set", options.settings, "Change a key of the config, as in schedule.batch=8")
        ->type_name("KEY=VALUE");
    app.add_option("--from", options.from, "The model to start from (default: the shipped one), or scratch")
        ->type_name("MODEL");
    app.add_option("--backbone", options.backbone, "Start from timm's ImageNet weights for a backbone")
        ->type_name("FILE");
    app.add_option("--background", options.background, "Folders of photos that hold no object")
        ->type_name("DIR");
    app.add_option("--teacher", options.teacher,
                   "The model that labels --unlabelled (default: the one to start from)")
        ->type_name("MODEL");
    CLI::Option* minutes = app.add_option("--minutes", options.minutes,
                                          "Train for at most this long (default: the config's budget)");
    minutes->check(CLI::Range(1e-6, 1e6));
    app.add_option("--epochs", options.epochs, "Train for this many epochs")
        ->check(CLI::Range(1, 1000000))
        ->excludes(minutes);
    app.add_flag("--resume", options.resume, "Go on from the checkpoint in RUN");
    const auto setting = [&](const std::string& key, const std::string& help) {
        app.add_option_function<int>(
            "--" + key,
            [&options, key](int value) { options.settings.push_back(fmt::format("{}={}", key, value)); },
            help);
    };
    setting("seed", "Seeds the weights, the crops and any validation split (default: 0)");
    setting("size", "The longer side at which the network sees a photo (default: chosen from the labels)");
    add_images_flag(app, arguments->read);
    add_class_flags(app, arguments->read);
    app.add_flag("--skip-unlabelled", options.skip_unlabelled,
                 "Leave out photos without labels, which otherwise are background");
    add_device_flag(app, options.device);
    add_threads_flag(app, options.threads);
    return [arguments] { return run_training(*arguments); };
}

}  // namespace
}  // namespace circledet::cli

int main(int argc, char** argv) {
    return circledet::cli::run(argc, argv, "circledet-train", circledet::cli::define);
}
