#include "harvest/fruit_history.hpp"

#include <algorithm>
#include <cmath>

namespace circledet {
namespace {

/// The sightings that it takes to be believed on the other side of the depth limit.
constexpr int patience = 5;

}  // namespace

void FruitHistory::add(const Finding& finding, Sighting sighting, const Circle& smoothed, double whole) {
    constexpr double least_quality = 1e-3;  // Every sighting has a vote.
    constexpr double without_depth = 0.25;
    const double quality = std::max(
        least_quality, sighting.score * (finding.sphere ? finding.sphere->visible : without_depth * whole));
    if (finding.sphere) {
        sighting.sphere = smooth(*finding.sphere);
    } else if (finding.diameter_mm) {
        record_.diameter_mm = diameter_.add(*finding.diameter_mm, quality);
    }
    if (finding.depth_mm && max_depth_mm_)
        beyond_lead_ =
            std::clamp(beyond_lead_ + (*finding.depth_mm > *max_depth_mm_ ? 1 : -1), -patience, patience);
    if (record_.sightings++ == 0) record_.first = sighting;
    record_.last = sighting;
    record_.circle = smoothed;
    // A fruit beyond the limit is not reported: no view from there is its best, and unless it counts it
    // starts anew.
    if (is_beyond() && !was_in_reach_) best_quality_ = -1;
    if (!is_beyond() && quality > best_quality_) {
        best_quality_ = quality;
        record_.best = sighting;
    }
    vote(finding.detection, quality);
}

void FruitHistory::vote(const Detection& detection, double weight) {
    class_votes_[detection.class_id] += weight;
    record_.class_id =
        std::ranges::max_element(class_votes_, {}, [](const auto& vote) { return vote.second; })->first;
    if (!detection.ripeness || !detection.stage) return;
    ripeness_.at(static_cast<std::size_t>(*detection.stage)).add(*detection.ripeness, weight);
    double to_median = 0;
    for (const Mean& at_stage : ripeness_) to_median += at_stage.weight / 2;
    for (std::size_t i = 0; i < ripeness_.size() && to_median > 0; ++i) {
        if (ripeness_[i].weight == 0) continue;
        to_median -= ripeness_[i].weight;
        record_.stage = all_stages[i];
        record_.ripeness = ripeness_[i].value();
    }
}

Sphere FruitHistory::smooth(const Sphere& seen) {
    Sphere steady = seen;
    steady.diameter_mm = diameter_.add(seen.diameter_mm, std::max(1e-3, seen.confidence * seen.confidence));
    // A fit is sure of where the skin is, and less so of the radius, which puts the centre behind it.
    cv::Vec3d centre(seen.position_mm.data());
    centre *= 1 + (steady.diameter_mm - seen.diameter_mm) / 2 / std::max(1.0, cv::norm(centre));
    if (record_.sphere) {
        // Small steps are noise, and are damped. Larger ones are the camera's, and are taken whole, so the
        // lag stays under a fifteenth of the radius.
        const cv::Vec3d before(record_.sphere->position_mm.data());
        const double step = cv::norm(centre - before) / std::max(1e-9, steady.diameter_mm / 8);
        centre = before + (centre - before) * std::min(1.0, 0.25 + step * step);
    }
    steady.position_mm = {centre[0], centre[1], centre[2]};
    record_.sphere = steady;
    record_.diameter_mm = steady.diameter_mm;
    return steady;
}

}  // namespace circledet
