#include "circledet/quantise.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "base/files.hpp"
#include "base/spread.hpp"
#include "dataset/read_photo.hpp"
#include "dataset/survey.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"
#include "export/int8.hpp"
#include "io/picture_names.hpp"
#include "runtime/native/native.hpp"

namespace circledet {
namespace {

using Photos = std::vector<const Photo*>;

/// Up to `most` photos, evenly spread, from the first of these splits that has any.
Photos pick(const Dataset& dataset, std::initializer_list<std::string_view> splits, std::size_t most) {
    for (const std::string_view split : splits) {
        Photos all;
        for (const Photo& photo : dataset.photos) {
            if (photo.readable && photo.split == split) all.push_back(&photo);
        }
        if (!all.empty()) return spread_evenly(all, most);
    }
    throw Error("there is no readable photo to calibrate on");
}

/// Copies of the photos that the fp32 model has labelled.
std::vector<Photo> labelled_by(const Contender& contender) {
    std::vector<Photo> photos;
    for (const auto& [photo, predictions] : contender.scored) {
        Photo& copy = photos.emplace_back(*photo);
        for (const Detection& each : predictions) {
            if (each.score >= contender.stored_threshold)
                copy.labels.push_back({.circle = each.circle, .box = bounding_square(each.circle)});
        }
    }
    return photos;
}

QuantisedFigures figures_of(const Contender& contender) {
    const Matching matching = match(contender.scored, 1, {.any_class = true});
    return {average_precision(matching).all_points,
            counts_at(matching, contender.stored_threshold.value_or(0)).f1(),
            contender.milliseconds_per_image.value_or(0)};
}

Images calibration_images(const Dataset& dataset, const Model& model) {
    const Photos photos = pick(dataset, {"train", "", "val", "test"}, most_calibration_photos);
    return {photos.size(), [photos, size = model.info.working_size](std::size_t i) {
                return read_photo(*photos[i], size).pixels;
            }};
}

/// Scores a model in float, and `copy` in `engine`.
QuantiseSummary compare(const fs::path& model, const fs::path& copy, Engine engine, int size,
                        const Dataset& photos, const LoadOptions& options) {
    const Trial trial{.dataset = &photos, .scored = pick(photos, {"val", "", "train", "test"}, 500)};
    const auto run = [&](const fs::path& file, Engine in) {
        LoadOptions load = options;
        load.engine = in;
        return run_models(trial, {.models = {file}, .detect = {.size = size}, .load = load}).at(0);
    };
    std::array both{run(model, Engine::onnxruntime), run(copy, engine)};
    const bool labelled =
        std::ranges::any_of(trial.scored, [](const Photo* photo) { return !photo->labels.empty(); });
    const std::vector<Photo> stand_ins = labelled ? std::vector<Photo>{} : labelled_by(both[0]);
    for (Contender& contender : both) {
        for (std::size_t i = 0; i < stand_ins.size(); ++i) contender.scored[i].photo = &stand_ins[i];
    }
    return {.scored_photos = static_cast<int>(trial.scored.size()),
            .scored_against = labelled ? "their labels" : "the fp32 model's own detections",
            .before = figures_of(both[0]),
            .after = figures_of(both[1])};
}

QuantisedFigures mean_figures(const std::vector<QuantiseSummary>& all,
                              QuantisedFigures QuantiseSummary::* side) {
    QuantisedFigures mean;
    for (const auto figure :
         {&QuantisedFigures::ap50, &QuantisedFigures::f1, &QuantisedFigures::milliseconds_per_image}) {
        for (const QuantiseSummary& each : all)
            mean.*figure += each.*side.*figure / static_cast<double>(all.size());
    }
    return mean;
}

}  // namespace

std::optional<Dataset> read_plain_photos(const fs::path& folder) {
    if (!fs::is_directory(folder) || holds_labels(folder)) return std::nullopt;
    Dataset dataset;
    for (const fs::path& file : list_files(folder)) {
        if (is_photo_name(file) && !is_our_picture(file))
            dataset.photos.push_back({.file = file, .readable = true});
    }
    if (dataset.photos.empty()) return std::nullopt;
    return dataset;
}

QuantiseSummary quantise(const fs::path& model, const Dataset& photos, const fs::path& out,
                         const LoadOptions& options) {
    if (fs::exists(out) && !read_model(out).weights.empty()) {
        throw Error(out.string() + ": this fp32 model would be overwritten; choose another name");
    }
    const Model source = read_float_model(model);
    const Images images = calibration_images(photos, source);
    write_file(out, to_int8_onnx(source, images, options.threads), Durability::synced);
    QuantiseSummary summary =
        compare(model, out, Engine::onnxruntime, source.info.working_size, photos, options);
    summary.calibration_photos = static_cast<int>(images.count);
    return summary;
}

QuantiseSummary add_ranges(const fs::path& model, const Dataset& photos, const fs::path& out,
                           const LoadOptions& options) {
    const Model source = read_float_model(model);
    if (fs::exists(out) && read_model(out).weights != source.weights)
        throw Error(out.string() + ": this model would be overwritten; choose another name");
    about(model, [&] {
        const std::string obstacle = native_obstacle(source);
        if (!obstacle.empty()) throw Error("the native engine cannot run this model, since " + obstacle);
    });
    const Images images = calibration_images(photos, source);
    const std::string calibrated =
        with_ranges(read_model_file(model), calibrate(source, images, options.threads));

    const fs::path candidate = out.parent_path() / ("." + out.filename().string() + ".candidate");
    const auto remove = [](const fs::path* file) {
        std::error_code ignored;
        fs::remove(*file, ignored);
    };
    const std::unique_ptr<const fs::path, decltype(remove)> removed_at_end(&candidate);
    write_file(candidate, calibrated);
    std::vector<QuantiseSummary> at_sizes;
    for (const int size : sizes_to_compare(source.info.working_size))
        at_sizes.push_back(compare(model, candidate, Engine::native, size, photos, options));
    QuantiseSummary summary = at_sizes.front();
    summary.before = mean_figures(at_sizes, &QuantiseSummary::before);
    summary.after = mean_figures(at_sizes, &QuantiseSummary::after);
    summary.calibration_photos = static_cast<int>(images.count);
    if (summary.before.ap50 == 0)
        throw Error("the model finds nothing right in these photos, so they cannot show that int8 is safe");
    summary.written = summary.before.ap50 - summary.after.ap50 < most_ap50_lost;
    if (summary.written) write_file(out, calibrated, Durability::synced);
    return summary;
}

}  // namespace circledet
