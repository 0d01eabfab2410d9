#include <memory>

#include "circledet/evaluate.hpp"
#include "command.hpp"
#include "progress_bar.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-eval --data my-photos --model runs/first/model.onnx --out report
  circledet-eval --data my-photos --any-class --out report        (the shipped model)
  circledet-eval --data my-photos --model a.onnx b.onnx --detections predictions.json --threshold 0.3 --out report)";

struct Arguments {
    std::vector<std::filesystem::path> sets;
    std::filesystem::path out;
    std::string iou = "circle";
    ReadOptions read;
    EvalOptions eval;
};

/// A folder's own name. A label file's often says nothing without its folder's.
std::string name_of(const std::filesystem::path& set) {
    const std::filesystem::path whole =
        (std::filesystem::absolute(set) / "").lexically_normal().parent_path();
    return std::filesystem::is_directory(whole) ? whole.filename()
                                                : whole.parent_path().filename() / whole.filename();
}

int run_evaluation(Arguments& arguments) {
    EvalOptions& options = arguments.eval;
    options.load.threads = use_threads(options.load.threads);
    options.rule.overlap = arguments.iou == "box" ? Overlap::box : Overlap::circle;
    options.rule.any_class = options.rule.any_class || !arguments.read.single_class.empty();
    if (options.models.empty() && options.detections.empty()) options.models = {shipped_model()};

    ProgressBar bar;
    options.on_progress = [&bar](std::size_t count, std::size_t total) { bar.show(count, total); };
    Evaluation evaluation = evaluate([&] { return read_sets(arguments.sets, arguments.read); }, options);
    bar.clear();
    for (const std::filesystem::path& set : arguments.sets)
        evaluation.set += (evaluation.set.empty() ? "" : " and ") + name_of(set);
    for (std::string& note : evaluation.notes) {
        note = with_flags(note);
        say(note);
    }
    print(summary_table(evaluation));
    write_report(evaluation, arguments.out);
    say("wrote " + (arguments.out / "report.html").string());
    return evaluation.unreadable_photos > 0 ? failed : done;
}

Action define(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    EvalOptions& options = arguments->eval;
    app.description("Scores models and other detectors' results on labelled photos, and writes a report.")
        ->footer(examples);
    app.add_option("--data", arguments->sets, "A folder, zip or label file, in any supported format")
        ->type_name("SET")
        ->required();
    app.add_option("--out", arguments->out, "The folder for report.html and metrics.json")
        ->type_name("DIR")
        ->required();
    app.add_option("--split", options.split, "The photos to score (default: test, or else val, or else all)")
        ->check(CLI::IsMember({"train", "val", "test", "all"}));
    app.add_option("--model", options.models, "Models to run (default: the shipped one)")->type_name("MODEL");
    app.add_option("--detections", options.detections, "JSON Lines or COCO results to score")
        ->type_name("FILE");
    app.add_option("--val-detections", options.val_detections,
                   "For each of those, its results on the val split")
        ->type_name("FILE");
    app.add_option("--threshold", options.threshold,
                   "The lowest score that counts (default: the best on val)")
        ->check(CLI::Range(0.0, 1.0));
    app.add_option("--precision", options.wanted_precision,
                   "Also find the threshold that gives this precision on val")
        ->check(CLI::Range(0.0, 1.0))
        ->capture_default_str();
    app.add_option("--iou", arguments->iou, "The shapes to match by")
        ->check(CLI::IsMember({"circle", "box"}))
        ->capture_default_str();
    app.add_option("--min-iou", options.rule.min_iou, "The IoU that a match needs")
        ->check(CLI::Range(0.01, 1.0))
        ->capture_default_str();
    app.add_flag("--any-class", options.rule.any_class, "Score regardless of class");
    app.add_flag("--skip-unlabelled", options.skip_unlabelled,
                 "Leave out photos without labels, which otherwise are background");
    add_class_flags(app, arguments->read);
    add_images_flag(app, arguments->read);
    add_size_flags(app, options.detect);
    add_device_flag(app, options.load.device);
    add_engine_flag(app, options.load.engine);
    add_threads_flag(app, options.load.threads);
    return [arguments] { return run_evaluation(*arguments); };
}

}  // namespace
}  // namespace circledet::cli

int main(int argc, char** argv) {
    return circledet::cli::run(argc, argv, "circledet-eval", circledet::cli::define);
}
