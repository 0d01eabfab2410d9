#include "pipeline/sequence.hpp"

#include <utility>

namespace circledet {

Sequence::Sequence(std::string name, const TrackOptions& options, std::vector<std::string> classes,
                   bool ripens)
    : name_(std::move(name)), tracker_(options), classes_(std::move(classes)), ripens_(ripens) {}

void Sequence::follow(const ReducedImage& image, ImageResult& result) {
    const std::optional<double> time = result.frame ? std::optional(result.time) : std::nullopt;
    tracker_.follow(image.pixels, result.findings, {time, result.frame, image.original});
    result.counts = counts();
    if (!ripens_) return;
    result.stage_counts = tracker_.stage_counts();
    for (const RipenessStage stage : all_stages) result.stage_counts->try_emplace(stage, 0);
}

std::map<std::string, int> Sequence::counts() const {
    std::map<std::string, int> counts;
    for (const std::string& name : classes_) counts[name] = 0;
    for (const auto& [class_id, count] : tracker_.counts()) counts[classes_[class_id]] = count;
    return counts;
}

}  // namespace circledet
