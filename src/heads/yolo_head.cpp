#include "heads/yolo_head.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "heads/anchor_targets.hpp"

namespace circledet {
namespace {

constexpr int objectness = 4;
constexpr int first_class = 5;

std::vector<double> scores_of(const AnchorMaps& maps, const Anchor& anchor, int classes) {
    std::vector<double> scores(classes, sigmoid(maps.at(anchor, 0, objectness)));
    for (int c = 0; c < classes; ++c) scores[c] *= sigmoid(maps.at(anchor, 0, first_class + c));
    return scores;
}

}  // namespace

Targets YoloCoding::targets(const std::vector<CropObject>& objects, int side,
                            const LossConfig& config) const {
    AnchorTargets targets(levels, side, classes, objects, config);
    const std::vector<Anchor>& anchors = targets.anchors();
    for (const TrueBox& truth : targets.truths()) {
        const Box& box = truth.box;
        const double x = (box.x0 + box.x1) / 2;
        const double y = (box.y0 + box.y1) / 2;
        const auto best = std::ranges::max_element(anchors, {}, [&](const Anchor& anchor) {
            const int stride = levels[anchor.level].stride;
            const bool holds_centre = anchor.cell.column == static_cast<int>(x / stride) &&
                                      anchor.cell.row == static_cast<int>(y / stride);
            return holds_centre ? box_iou(box, box_around(x, y, anchor.width, anchor.height)) : -1;
        });
        targets.assign(best - anchors.begin(), truth.class_id, {x, y, box.width(), box.height()});
    }
    return std::move(targets).finish();
}

Tensor YoloCoding::best_logits(const std::vector<Tensor>& outputs, InputSize image) const {
    const AnchorMaps maps(outputs, levels, {first_class + classes}, image);
    std::vector<double> logits;
    for (const Anchor& anchor : maps.anchors()) {
        const double score = std::ranges::max(scores_of(maps, anchor, classes));
        logits.push_back(std::clamp(std::log(score / (1 - score)), -30.0, 30.0));
    }
    return maps.highest(logits);
}

std::vector<Detection> YoloCoding::decode(const std::vector<Tensor>& outputs, InputSize image,
                                          double threshold) const {
    const AnchorMaps maps(outputs, levels, {first_class + classes}, image);
    std::vector<Detection> found;
    for (const Anchor& anchor : maps.anchors()) {
        if (sigmoid(maps.at(anchor, 0, objectness)) < threshold) continue;
        std::vector<double> scores = scores_of(maps, anchor, classes);
        if (!(std::ranges::max(scores) >= threshold)) continue;
        const auto shift = [&](int i) {
            return centre_reach * (sigmoid(maps.at(anchor, 0, i)) - 0.5) * levels[anchor.level].stride;
        };
        const auto growth = [&](int i) { return std::exp(std::min(maps.at(anchor, 0, i), 8.0)); };
        const Box box = box_around(anchor.x + shift(0), anchor.y + shift(1), anchor.width * growth(2),
                                   anchor.height * growth(3));
        found.push_back(boxed(std::move(scores), box, image));
    }
    return found;
}

/// The objectness starts at 0.01, which spares a short run its first steps.
std::vector<MapGroup> YoloHead::maps() const {
    const YoloCoding own = coding();
    std::vector<MapGroup> groups;
    for (const AnchorLevel& level : own.levels) {
        for (std::size_t i = 0; i < level.sizes.size(); ++i)
            groups.insert(groups.end(),
                          {{"box", 4}, {"objectness", 1, false, -4.6F}, {"class", classes, true}});
    }
    return groups;
}

}  // namespace circledet
