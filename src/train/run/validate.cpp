#include "train/run/validate.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/spread.hpp"
#include "eval/curves.hpp"
#include "train/adapt/skill.hpp"

namespace circledet {
namespace {

std::vector<Sample> search(const Detector& detector, const PhotoStore& photos,
                           const std::vector<std::size_t>& indices, std::optional<int> size) {
    std::vector<Sample> samples(indices.size());
    for_each_index(indices.size(), [&](std::size_t i) {
        const Photo& photo = photos.photo(indices[i]);
        // A search at several scales needs the detail that the stored copy has lost.
        const bool from_file = !size && (detector.chooses_scales() ||
                                         detector.working_size() > std::max(photo.width, photo.height));
        samples[i] = {&photo, from_file ? detect_in_file(detector, photo, lowest_score)
                                        : detector.detect(
                                              photos.image(indices[i]),
                                              {.threshold = lowest_score, .size = size, .ripeness = false})};
    });
    return samples;
}

}  // namespace

Validation validate(const std::filesystem::path& model, const PhotoStore& photos,
                    const ValidateOptions& options) {
    const Detector detector = Detector::load(model, {.threads = 1, .engine = options.engine});
    const auto classes = static_cast<int>(detector.classes().size());
    std::vector<Sample> samples =
        search(detector, photos, spread_indices(photos.size(), photos.size()), options.size);
    const Matching matching = match(samples, classes, {});
    const AveragePrecision precision = average_precision(matching);
    const double any_class = classes == 1
                                 ? precision.all_points
                                 : average_precision(match(samples, 1, {.any_class = true})).all_points;

    Sweep counts = sweep(matching);
    if (const PhotoStore* more = options.more_for_threshold) {
        constexpr std::size_t most_photos = 32;
        const std::vector<std::size_t> chosen = spread_evenly(more->labelled_by_people(), most_photos);
        std::ranges::move(search(detector, *more, chosen, options.size), std::back_inserter(samples));
        counts = sweep(match(samples, classes, {}));
    }
    const double threshold = std::max(best_f1_threshold(counts), lowest_score);
    return {precision.all_points, precision.coco, counts_at(matching, threshold).f1(), threshold, any_class};
}

}  // namespace circledet
