#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "eval/contender.hpp"

namespace circledet {
namespace {

bool is_sound(const Detection& detection, std::size_t classes) {
    const auto is_score = [](double score) { return score >= 0 && score <= 1; };
    const auto& [x, y, radius] = detection.circle;
    const Box box = detection.box.value_or(Box{});
    return radius >= 0 && box.width() >= 0 && box.height() >= 0 &&
           std::abs(x) + std::abs(y) + radius + box.width() + box.height() < 1e8 &&
           is_score(detection.score) && detection.class_id >= 0 &&
           std::cmp_less(detection.class_id, classes) && detection.class_scores.size() <= classes &&
           std::ranges::all_of(detection.class_scores, is_score);
}

}  // namespace

Contender take_predictions(const Trial& trial, const Predictions& predictions) {
    const std::vector<Photo>& photos = trial.dataset->photos;
    for (const auto& [index, detections] : predictions.by_photo) {
        if (index >= photos.size())
            throw Error(fmt::format("{}: it has photo {}, but the set has {}", predictions.name, index,
                                    photos.size()));
        if (std::ranges::all_of(detections, [&](const Detection& each) {
                return is_sound(each, predictions.classes.size());
            }))
            continue;
        throw Error(fmt::format(
            "{}: a detection in {} needs a finite shape, scores from 0 to 1, and one of its {} classes",
            predictions.name, photos[index].file.string(), predictions.classes.size()));
    }
    Contender contender{.name = predictions.name, .classes = predictions.classes};
    const auto entry_of = [&](const Photo* photo) {
        return predictions.by_photo.find(photo - photos.data());
    };
    for (const Photo* photo : trial.scored) {
        Sample& sample = contender.scored.emplace_back(photo);
        if (const auto entry = entry_of(photo); entry != predictions.by_photo.end())
            sample.predictions = entry->second;
    }
    for (const Photo* photo : trial.tuning) {
        if (const auto entry = entry_of(photo); entry != predictions.by_photo.end())
            contender.tuning.push_back({photo, entry->second});
    }
    return contender;
}

}  // namespace circledet
