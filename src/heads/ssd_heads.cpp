#include "heads/ssd_heads.hpp"

#include <numbers>
#include <ranges>
#include <utility>

#include "heads/anchor_targets.hpp"

namespace circledet {
namespace {

enum Part : std::uint8_t { box_part, class_part };

/// `ratio` is the width over the height.
std::array<double, 2> shaped(double side, double ratio) {
    return {side * std::sqrt(ratio), side / std::sqrt(ratio)};
}

double best_logit(const AnchorMaps& maps, const Anchor& anchor, int classes) {
    double best = maps.at(anchor, class_part, 1);
    for (int c = 1; c < classes; ++c) best = std::max(best, maps.at(anchor, class_part, 1 + c));
    return best;
}

}  // namespace

std::vector<MapGroup> SsdCoding::maps(const AnchorLevel& level, float bias) const {
    std::vector<MapGroup> groups{{"box", 4 * static_cast<int>(level.sizes.size())}};
    for (std::size_t i = 0; i < level.sizes.size(); ++i)
        groups.insert(groups.end(), {{"background", 1, false, bias}, {"class", classes, true, bias}});
    return groups;
}

Targets SsdCoding::targets(const std::vector<CropObject>& objects, int side, const LossConfig& config) const {
    constexpr double matching_iou = 0.5;
    AnchorTargets targets(levels, side, classes, objects, config);
    const std::vector<Anchor>& anchors = targets.anchors();
    const auto assign = [&](std::size_t anchor, const TrueBox& truth) {
        targets.assign(anchor, truth.class_id, code_of(truth.box, anchors[anchor]));
    };
    std::vector<double> best_ious(anchors.size());
    std::vector<std::pair<std::size_t, TrueBox>> claims;
    for (const TrueBox& truth : targets.truths()) {
        const Box& box = truth.box;
        double best_fit = -1;
        std::size_t claimed = 0;
        for (std::size_t i = 0; i < anchors.size(); ++i) {
            const double iou = box_iou(box, anchors[i].box());
            if (iou >= matching_iou && iou > best_ious[i]) {
                best_ious[i] = iou;
                assign(i, truth);
            }
            // All anchors of one size that hold a small object tie. The nearest wins, and not a rounding
            // error.
            const double fit = iou - 1e-9 * (std::abs(box.x0 + box.x1 - 2 * anchors[i].x) +
                                             std::abs(box.y0 + box.y1 - 2 * anchors[i].y));
            if (fit > best_fit) claimed = i;
            best_fit = std::max(best_fit, fit);
        }
        claims.emplace_back(claimed, truth);
    }
    // Of two objects that claim one anchor, the earlier gets it.
    for (const auto& [anchor, truth] : claims | std::views::reverse) assign(anchor, truth);
    return std::move(targets).finish();
}

Tensor SsdCoding::best_logits(const std::vector<Tensor>& outputs, InputSize image) const {
    const AnchorMaps maps(outputs, levels, {4, 1 + classes}, image);
    std::vector<double> logits;
    for (const Anchor& anchor : maps.anchors()) logits.push_back(best_logit(maps, anchor, classes));
    return maps.highest(logits);
}

std::vector<Detection> SsdCoding::decode(const std::vector<Tensor>& outputs, InputSize image,
                                         double threshold) const {
    const AnchorMaps maps(outputs, levels, {4, 1 + classes}, image);
    std::vector<Detection> found;
    for (const Anchor& anchor : maps.anchors()) {
        if (!(sigmoid(best_logit(maps, anchor, classes)) >= threshold)) continue;
        std::vector<double> scores(classes);
        for (int c = 0; c < classes; ++c) scores[c] = sigmoid(maps.at(anchor, class_part, 1 + c));
        BoxCode code{};
        for (int i = 0; i < 4; ++i) code.at(i) = maps.at(anchor, box_part, i);
        found.push_back(boxed(std::move(scores), box_of(code, anchor), image));
    }
    return found;
}

SsdCoding SsdHead::coding() const {
    std::vector<AnchorLevel> levels{
        {stride, {shaped(0.1 * size, 1), shaped(0.2 * size, 2), shaped(0.2 * size, 0.5)}}};
    constexpr std::array shares{0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1.0};
    for (int level = 1; level < 6; ++level) {
        auto& sizes = levels.emplace_back(stride << level).sizes;
        for (const double ratio : {1.0, 2.0, 0.5, 3.0, 0.3333})
            sizes.push_back(shaped(shares.at(level) * size, ratio));
        sizes.push_back(shaped(std::sqrt(shares.at(level) * shares.at(level + 1)) * size, 1));
    }
    return {levels, classes};
}

std::vector<MapGroup> SsdHead::maps() const {
    const SsdCoding own = coding();
    std::vector<MapGroup> groups;
    for (const AnchorLevel& level : own.levels)
        std::ranges::move(own.maps(level, 0), std::back_inserter(groups));
    return groups;
}

SsdCoding RetinaHead::coding() const {
    constexpr int last_stride = 128;
    std::vector<AnchorLevel> levels;
    for (int step = stride; levels.empty() || step <= last_stride; step *= 2) {
        auto& sizes = levels.emplace_back(step).sizes;
        for (const double ratio : {1.0, 2.0, 0.5}) {
            for (const double factor : {1.0, std::numbers::sqrt2})
                sizes.push_back(shaped(4 * step * factor, ratio));
        }
    }
    return {levels, classes};
}

std::vector<MapGroup> RetinaHead::maps() const {
    const SsdCoding own = coding();
    return own.maps(own.levels.front(), -4.6F);
}

}  // namespace circledet
