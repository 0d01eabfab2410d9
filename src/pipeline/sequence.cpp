#include "pipeline/sequence.hpp"

#include <utility>

namespace circledet {

Sequence::Sequence(std::string name, const TrackOptions& options, std::vector<std::string> classes,
                   bool ripens)
    : name_(std::move(name)), tracker_(options), classes_(std::move(classes)), ripens_(ripens) {}

void Sequence::follow(const ReducedImage& image, ImageResult& result) {
    const std::optional<double> time = result.frame ? std::optional(result.time) : std::nullopt;
    tracker_.follow(image.pixels, result.findings, {time, result.frame, image.original});
    if (!result.frame) remember(result.image);
    std::map<std::string, int>& counts = result.counts.emplace();
    for (const std::string& name : classes_) counts[name] = 0;
    for (const auto& [class_id, count] : tracker_.counts()) counts[classes_[class_id]] = count;
    if (!ripens_) return;
    result.stage_counts = tracker_.stage_counts();
    for (const RipenessStage stage : all_stages) result.stage_counts->try_emplace(stage, 0);
}

void Sequence::remember(const std::string& photo) {
    best_photos_[photos_++] = photo;
    std::map<long long, std::string> needed;
    for (const std::vector<FruitRecord>& records : {tracker_.records(), tracker_.ended()}) {
        for (const FruitRecord& record : records) needed.insert(best_photos_.extract(record.best.frame));
    }
    best_photos_ = std::move(needed);
}

const std::string& Sequence::best_image(const FruitRecord& record) const {
    const auto found = best_photos_.find(record.best.frame);
    return found == best_photos_.end() ? name_ : found->second;
}

}  // namespace circledet
