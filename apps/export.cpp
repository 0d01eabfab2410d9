#include "circledet/export.hpp"

#include <memory>

#include <fmt/format.h>

#include "circledet/large.hpp"
#include "circledet/quantise.hpp"
#include "command.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-export --model runs/first/model.onnx --out for-tensorrt.onnx
  circledet-export --model large --backbone dinov2-small.safetensors --out large.onnx
  circledet-export --model older.onnx --calibrate --data my-photos --out older.onnx
  circledet-export --model runs/first/model.onnx --int8 --data my-photos --out robot.onnx
  circledet-export --int8 --data unlabelled-photos --out tomato-int8.onnx        (the shipped model))";

struct Arguments {
    std::filesystem::path model;
    std::vector<std::filesystem::path> sets;
    std::filesystem::path out;
    std::filesystem::path backbone;
    bool own_weights = false;
    bool int8 = false;
    bool calibrate = false;
    ReadOptions read;
    LoadOptions load;
};

/// Calibration needs no labels, so a folder of photos will do.
Dataset read_photos(const Arguments& arguments) {
    std::vector<Dataset> sets;
    for (const std::filesystem::path& set : arguments.sets) {
        std::optional<Dataset> plain = read_plain_photos(set);
        sets.push_back(plain ? *std::move(plain) : read_sets({set}, arguments.read));
    }
    return merge(std::move(sets));
}

int run_export(Arguments& arguments) {
    const std::filesystem::path model = arguments.model.empty() ? shipped_model() : arguments.model;
    if (!arguments.backbone.empty()) {
        join_backbone(arguments.model.empty() || model == "large" ? shipped_large_weights() : model,
                      arguments.backbone, arguments.out);
        return done;
    }
    if (model == "large" && !std::filesystem::exists(model))
        throw Error("large is shipped without DINOv2: give that file with --backbone; see docs/training.md");
    if (arguments.own_weights) {
        write_own_weights(model, arguments.out);
        return done;
    }
    if (!arguments.int8 && !arguments.calibrate) {
        export_portable(model, arguments.out);
        return done;
    }
    arguments.load.threads = use_threads(arguments.load.threads);
    const QuantiseSummary summary = (arguments.int8 ? quantise : add_ranges)(model, read_photos(arguments),
                                                                             arguments.out, arguments.load);
    const auto row = [](const char* name, const QuantisedFigures& figures,
                        const std::filesystem::path& file) {
        return fmt::format("{}{:7.1f}{:7.1f}{:10.1f}{:7.2f}\n", name, 100 * figures.ap50, 100 * figures.f1,
                           figures.milliseconds_per_image,
                           static_cast<double>(std::filesystem::file_size(file)) / 1e6);
    };
    print(
        fmt::format("Calibrated on {} photos. Scored on {} against {}, regardless of class.\n\n"
                    "       AP50     F1  ms/photo     MB\n{}{}",
                    summary.calibration_photos, summary.scored_photos, summary.scored_against,
                    row("fp32", summary.before, model),
                    row("int8", summary.after, summary.written ? arguments.out : model)));
    if (!summary.written) throw Error("int8 costs 0.5 AP50 or more on these photos, so nothing was written");
    return done;
}

Action define(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    app.description(
           "Writes a copy of a model: calibrated for the native engine, or for other runtimes with a "
           "float input or in int8.")
        ->footer(examples);
    app.add_option("--model", arguments->model, "The model (default: the shipped tomato model)")
        ->type_name("MODEL");
    CLI::Option* data = app.add_option("--data", arguments->sets,
                                       "Labelled sets, or folders of photos, like those that it will see")
                            ->type_name("SET");
    CLI::Option* backbone = app.add_option("--backbone", arguments->backbone,
                                           "Join a large model's own weights to this file of DINOv2's");
    backbone->type_name("FILE")->excludes(data);
    app.add_flag("--own-weights", arguments->own_weights,
                 "Write a large model without DINOv2, as safetensors")
        ->excludes(backbone, data);
    CLI::Option* int8 =
        app.add_flag("--int8", arguments->int8, "Write 8-bit weights for other runtimes, and compare the two")
            ->needs(data);
    app.add_flag("--calibrate", arguments->calibrate,
                 "Add the ranges that the native engine needs, if they cost under 0.5 AP50")
        ->needs(data)
        ->excludes(int8);
    app.callback([arguments] {
        if (!arguments->sets.empty() && !arguments->int8 && !arguments->calibrate)
            throw CLI::RequiresError("--data", "--calibrate or --int8");
    });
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
