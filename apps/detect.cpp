#include <memory>

#include <unistd.h>

#include "circledet/calibration.hpp"
#include "circledet/pipeline.hpp"
#include "command.hpp"
#include "progress_bar.hpp"
#include "standard_input.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-detect my-photos --out results > detections.jsonl
  circledet-detect my-photos --marker 50 --out results
  circledet-detect --model runs/first/model.onnx --tile large.jpg
  circledet-detect --track row1.mp4 --out results
  circledet-detect camera:0 --min-radius 15
  circledet-detect color --depth depth --intrinsics camera.yaml --max-depth 900
  find . -name '*.jpg' | circledet-detect -)";

struct Arguments {
    std::vector<std::string> inputs;
    std::filesystem::path model;
    std::filesystem::path intrinsics;
    DepthSource depth;
    bool no_overlays = false;
    PipelineOptions pipeline;
};

int run_detection(Arguments& arguments) {
    keep_freed_memory();
    PipelineOptions& options = arguments.pipeline;
    options.load.threads = use_threads(options.load.threads);
    use_threads(1);  // The pipeline's own threads keep the cores busy, and OpenCV's would add to them.
    options.overlays = !arguments.no_overlays;
    if (!arguments.depth.folder.empty()) {
        arguments.depth.camera = read_intrinsics(arguments.intrinsics);
        options.depth = arguments.depth;
    }

    catch_interrupts();
    options.stop = interrupted;
    InputLines paths;
    options.next_path = [&paths] { return paths.next(); };
    ProgressBar bar;
    options.on_result = [&bar](const ImageResult& result) {
        if (isatty(STDOUT_FILENO) != 0) bar.clear();
        print(to_json_line(result) + "\n");
        return true;
    };
    options.on_error = [&bar](const std::string& message) {
        bar.clear();
        say(message);
    };
    if (isatty(STDERR_FILENO) != 0)
        options.on_progress = [&bar](std::size_t count, std::size_t total) { bar.show(count, total); };
    const PipelineSummary summary =
        detect_all(arguments.model.empty() ? shipped_model() : arguments.model, arguments.inputs, options);
    bar.clear();

    for (const std::string& note : summary.notes) say(note);
    say(summary_line(summary, options));
    return summary.failures > 0 || summary.stopped ? failed : done;
}

void add_ripeness_flags(CLI::App& app, DetectOptions& options) {
    CLI::Option* always = app.add_flag_callback(
        "--ripeness", [&options] { options.ripeness = true; },
        "Measure ripeness for every class, not only for tomato");
    app.add_flag_callback(
           "--no-ripeness", [&options] { options.ripeness = false; }, "Measure it for none")
        ->excludes(always);
    const auto set_cuts = [&options](const std::pair<double, double>& cuts) {
        if (cuts.first > cuts.second) throw CLI::ValidationError("--stage-cuts", "the lower cut comes first");
        options.stage_cuts = {cuts.first, cuts.second};
    };
    app.add_option_function<std::pair<double, double>>(
           "--stage-cuts", set_cuts,
           "The ripeness from which fruit is turning, and ripe (default: 0.25,0.75)")
        ->type_name("A,B")
        ->delimiter(',')
        ->check(CLI::Range(0.0, 1.0).description(""));
}

void add_scale_flags(CLI::App& app, PipelineOptions& options, CLI::Option* depth) {
    CLI::Option* marker =
        app.add_option("--marker", options.marker_mm, "Give sizes by the printed marker, which is this wide")
            ->type_name("MM")
            ->check(CLI::Range(1.0, 1e4).description(""))
            ->excludes(depth);
    app.add_option("--mm-per-pixel", options.mm_per_pixel, "Give sizes by this scale, for a fixed rig")
        ->check(CLI::Range(1e-9, 1e6))
        ->excludes(depth, marker);
}

Action define(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    PipelineOptions& options = arguments->pipeline;
    app.description("Finds round objects in photos and video, and prints a line of JSON for each image.")
        ->footer(examples);
    app.add_option("inputs", arguments->inputs,
                   "Photos, folders, videos, camera:N, or - for paths on standard input")
        ->type_name("INPUT")
        ->required();
    app.add_option("--model", arguments->model, "The model (default: the shipped tomato model)")
        ->type_name("MODEL");
    app.add_option("--threshold", options.detect.threshold,
                   "The lowest score to report (default: the model's)")
        ->check(CLI::Range(0.0, 1.0));
    add_size_flags(app, options.detect);
    app.add_option("--min-radius", options.detect.min_radius,
                   "Leave out smaller fruit, in the photo's pixels")
        ->check(CLI::Range(0.0, 1e6));
    add_ripeness_flags(app, options.detect);
    app.add_flag("--track", options.track, "Give each fruit a lasting id, and count distinct fruit");

    CLI::Option* out =
        app.add_option("--out", options.out, "Also write review.html, the tables and overlays here")
            ->type_name("DIR");
    app.add_flag("--no-overlays", arguments->no_overlays, "Write only the tables and review.html");
    app.add_flag("--heatmap", options.heatmaps, "Also save the heatmap over each image")->needs(out);

    CLI::Option* depth = app.add_option("--depth", arguments->depth.folder,
                                        "16-bit PNGs named like the photos or numbered like the frames, or a "
                                        "16-bit video, for position and size");
    depth->type_name("PATH")->check(CLI::ExistingPath.description(""));
    depth->needs(app.add_option("--intrinsics", arguments->intrinsics, "The camera's calibration")
                     ->type_name("FILE")
                     ->needs(depth));
    app.add_option("--depth-scale", arguments->depth.mm_per_unit,
                   "Millimetres for each unit of depth (default: 1)")
        ->check(CLI::Range(1e-6, 1e6))
        ->needs(depth);
    app.add_option("--max-depth", arguments->depth.max_depth_mm,
                   "Leave out fruit beyond this many millimetres")
        ->check(CLI::Range(50.0, 1e6))
        ->needs(depth);
    add_scale_flags(app, options, depth);
    add_device_flag(app, options.load.device);
    add_engine_flag(app, options.load.engine);
    add_threads_flag(app, options.load.threads);
    return [arguments] { return run_detection(*arguments); };
}

}  // namespace
}  // namespace circledet::cli

int main(int argc, char** argv) {
    return circledet::cli::run(argc, argv, "circledet-detect", circledet::cli::define);
}
