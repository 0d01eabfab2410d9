#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "base/files.hpp"
#include "circledet/quantise.hpp"
#include "command.hpp"
#include "io/image.hpp"
#include "report/page.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-export --model runs/first/model.onnx --int8 --data my-photos --out robot.onnx
  circledet-export --int8 --data unlabelled-photos --out tomato-int8.onnx        (the shipped model))";

struct Arguments {
    std::filesystem::path model;
    std::filesystem::path set;
    std::filesystem::path out;
    ReadOptions read;
    LoadOptions load;
};

/// Calibration needs no labels, so a folder of nothing but photos will do.
Dataset read_photos(const Arguments& arguments) {
    const std::vector<fs::path> files =
        fs::is_directory(arguments.set) ? list_files(arguments.set) : std::vector<fs::path>{};
    if (files.empty() || !std::ranges::all_of(files, is_photo_name))
        return read_sets({arguments.set}, arguments.read);
    Dataset dataset;
    for (const fs::path& file : files) dataset.photos.push_back({.file = file, .readable = true});
    return dataset;
}

int run_export(Arguments& arguments) {
    arguments.load.threads = use_threads(arguments.load.threads);
    const fs::path model = arguments.model.empty() ? shipped_model() : arguments.model;
    const QuantiseSummary summary = quantise(model, read_photos(arguments), arguments.out, arguments.load);
    const auto row = [](const char* name, const QuantisedFigures& figures, const fs::path& file) {
        return std::vector<std::string>{
            name, percent(figures.ap50), percent(figures.f1),
            fmt::format("{:.1f}", figures.milliseconds_per_image),
            fmt::format("{:.2f}", static_cast<double>(fs::file_size(file)) / 1e6)};
    };
    print(fmt::format("Calibrated on {} photos. Scored on {} against {}, regardless of class.\n\n{}",
                      summary.calibration_photos, summary.scored_photos, summary.scored_against,
                      to_plain_text({{"", "AP50", "F1", "ms/photo", "MB"},
                                     row("fp32", summary.before, model),
                                     row("int8", summary.after, arguments.out)})));
    return done;
}

Action define(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    app.description("Writes a faster and smaller int8 copy of a model, and compares the two.")
        ->footer(examples);
    app.add_option("--model", arguments->model, "The model (default: the shipped tomato model)")
        ->type_name("MODEL");
    app.add_flag("--int8", "Quantise to 8-bit integers")->required();
    app.add_option("--data", arguments->set,
                   "A labelled set, or a folder of photos, like those that it will see")
        ->type_name("SET")
        ->required();
    app.add_option("--out", arguments->out, "The new model file")->type_name("MODEL")->required();
    add_images_flag(app, arguments->read);
    add_threads_flag(app, arguments->load.threads);
    return [arguments] { return run_export(*arguments); };
}

}  // namespace
}  // namespace circledet::cli

int main(int argc, char** argv) {
    return circledet::cli::run(argc, argv, "circledet-export", circledet::cli::define);
}
