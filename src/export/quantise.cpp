#include "circledet/quantise.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "dataset/read_photo.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"
#include "export/int8.hpp"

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
        Photos some(std::min(most, all.size()));
        for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
        if (!some.empty()) return some;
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

}  // namespace

std::optional<Dataset> read_plain_photos(const fs::path& folder) {
    const std::vector<fs::path> files =
        fs::is_directory(folder) ? list_files(folder) : std::vector<fs::path>{};
    if (files.empty() || !std::ranges::all_of(files, is_photo_name)) return std::nullopt;
    Dataset dataset;
    for (const fs::path& file : files) dataset.photos.push_back({.file = file, .readable = true});
    return dataset;
}

QuantiseSummary quantise(const fs::path& model, const Dataset& photos, const fs::path& out,
                         const LoadOptions& options) {
    if (fs::exists(out) && !read_model(out).weights.empty()) {
        throw Error(out.string() + ": this fp32 model would be overwritten; choose another name");
    }
    const Model source = read_float_model(model);
    const Photos calibration = pick(photos, {"train", "", "val", "test"}, 64);
    const auto image = [&](std::size_t i) {
        return read_photo(*calibration[i], source.info.working_size).pixels;
    };
    write_file(out, to_int8_onnx(source, calibration.size(), image, options.threads), Durability::synced);

    const Trial trial{.dataset = &photos, .scored = pick(photos, {"val", "", "train", "test"}, 500)};
    std::vector<Contender> both = run_models(trial, {.models = {model, out}, .load = options});
    const bool labelled =
        std::ranges::any_of(trial.scored, [](const Photo* photo) { return !photo->labels.empty(); });
    const std::vector<Photo> stand_ins = labelled ? std::vector<Photo>{} : labelled_by(both[0]);
    for (Contender& contender : both) {
        for (std::size_t i = 0; i < stand_ins.size(); ++i) contender.scored[i].photo = &stand_ins[i];
    }
    return {.calibration_photos = static_cast<int>(calibration.size()),
            .scored_photos = static_cast<int>(trial.scored.size()),
            .scored_against = labelled ? "their labels" : "the fp32 model's own detections",
            .before = figures_of(both[0]),
            .after = figures_of(both[1])};
}

}  // namespace circledet
