#include "train/run/validate.hpp"

#include "base/parallel.hpp"
#include "eval/curves.hpp"

namespace circledet {

Validation validate(const std::filesystem::path& model, const PhotoStore& photos, Engine engine,
                    std::optional<int> size) {
    const Detector detector = Detector::load(model, {.threads = 1, .engine = engine});
    std::vector<Sample> samples(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        samples[i].photo = &photos.photo(i);
        for (const Detection& found :
             detector.detect(photos.image(i), {.threshold = lowest_score, .size = size})) {
            samples[i].predictions.push_back(
                {.circle = found.circle, .score = found.score, .class_id = found.class_id});
        }
    });
    const Matching matching = match(samples, static_cast<int>(detector.classes().size()), {});
    const AveragePrecision precision = average_precision(matching);
    const double threshold = std::max(best_f1_threshold(sweep(matching)), lowest_score);
    return {precision.all_points, precision.coco, counts_at(matching, threshold).f1(), threshold};
}

}  // namespace circledet
