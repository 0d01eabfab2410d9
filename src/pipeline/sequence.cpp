#include "pipeline/sequence.hpp"

#include <utility>

#include "geometry/placement.hpp"

namespace circledet {

Sequence::Sequence(std::string name, const TrackOptions& options, std::vector<std::string> classes)
    : name_(std::move(name)), tracker_(options), classes_(std::move(classes)) {}

void Sequence::follow(const ReducedImage& image, ImageResult& result) {
    const double scale = 1 / image.scale().x;
    std::vector<Detection> seen;
    for (const Finding& finding : result.findings)
        Placement{scale, scale, scale}.apply(seen.emplace_back(finding.detection));
    const std::optional<double> time = result.frame ? std::optional(result.time) : std::nullopt;
    for (const TrackedDetection& each : tracker_.update(image.pixels, seen, time))
        result.findings[each.index].id = each.id;
    std::erase_if(result.findings, [](const Finding& finding) { return !finding.id; });
    result.counts = counts();
}

std::map<std::string, int> Sequence::counts() const {
    std::map<std::string, int> counts;
    for (const std::string& name : classes_) counts[name] = 0;
    for (const auto& [class_id, count] : tracker_.counts()) counts[classes_[class_id]] = count;
    return counts;
}

}  // namespace circledet
