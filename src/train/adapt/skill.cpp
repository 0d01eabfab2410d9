#include "train/adapt/skill.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/spread.hpp"
#include "eval/curves.hpp"
#include "eval/reduced_search.hpp"
#include "train/samples/training_set.hpp"

namespace circledet {

std::vector<Detection> detect_in_file(const Detector& detector, const Photo& photo, double threshold) {
    ReducedImage image =
        read_reduced(photo.file, [&](cv::Size size) { return detector.resolution_for(size); });
    image.original = {photo.width, photo.height};
    return detect_in(image, detector, {.threshold = threshold, .ripeness = false});
}

double skill_on(const Detector& detector, const std::vector<Photo>& photos) {
    constexpr std::size_t most_photos = 24;
    std::vector<const Photo*> with_objects;
    for (const Photo& photo : photos) {
        if (shows_object(photo)) with_objects.push_back(&photo);
    }
    const std::vector<const Photo*> chosen = spread_evenly(with_objects, most_photos);
    std::vector<Sample> samples(chosen.size());
    for_each_index(chosen.size(), [&](std::size_t i) {
        const Photo& photo = *chosen[i];
        try {
            samples[i] = {&photo, detect_in_file(detector, photo, lowest_score)};
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is named when the photos are decoded.
        }
    });
    std::erase_if(samples, [](const Sample& sample) { return sample.photo == nullptr; });
    return average_precision(match(samples, 1, {.any_class = true})).all_points;
}

}  // namespace circledet
