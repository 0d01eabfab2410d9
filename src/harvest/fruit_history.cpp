#include "harvest/fruit_history.hpp"

#include <algorithm>
#include <cmath>

namespace circledet {

void FruitHistory::add(const Finding& finding, const Sighting& sighting, const Circle& smoothed,
                       double whole) {
    constexpr double least_quality = 1e-3;  // Every sighting has a vote.
    const double quality =
        std::max(least_quality, sighting.score * whole * (finding.sphere ? finding.sphere->visible : 1));
    if (record_.sightings++ == 0) record_.first = sighting;
    record_.last = sighting;
    record_.circle = smoothed;
    if (quality > best_quality_) {
        best_quality_ = quality;
        record_.best = sighting;
    }
    vote(finding.detection, quality);
    if (finding.sphere) smooth(*finding.sphere);
    if (finding.depth_mm && max_depth_mm_) beyond_lead_ += *finding.depth_mm > *max_depth_mm_ ? 1 : -1;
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

/// A fit is sure of where the skin is, and less so of the radius, which puts the centre behind it. So the
/// mean diameter steadies the position too, with no lag behind a camera that moves.
void FruitHistory::smooth(const Sphere& seen) {
    diameter_.add(seen.diameter_mm, std::max(1e-3, seen.confidence * seen.confidence));
    Sphere steady = seen;
    steady.diameter_mm = diameter_.value();
    const auto& [x, y, z] = seen.position_mm;
    const double stretch =
        1 + (steady.diameter_mm - seen.diameter_mm) / 2 / std::max(1.0, std::hypot(x, y, z));
    for (double& each : steady.position_mm) each *= stretch;
    record_.sphere = steady;
}

}  // namespace circledet
