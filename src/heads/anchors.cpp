#include "heads/anchors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "circledet/error.hpp"

namespace circledet {
namespace {

int cells_across(int pixels, int stride) {
    return (pixels + stride - 1) / stride;
}

}  // namespace

std::vector<Anchor> lay_anchors(std::span<const AnchorLevel> levels, InputSize image, InputSize padded) {
    std::vector<Anchor> anchors;
    for (int level = 0; level < std::ssize(levels); ++level) {
        const int stride = levels[level].stride;
        const auto middle = [&](int cell, int end) {
            return (cell * stride + std::min((cell + 1) * stride, end)) / 2.0;
        };
        for (int row = 0; row < cells_across(image.height, stride); ++row) {
            for (int column = 0; column < cells_across(image.width, stride); ++column) {
                int index = 0;
                for (const auto& [width, height] : levels[level].sizes) {
                    anchors.push_back({middle(column, padded.width), middle(row, padded.height), width,
                                       height, level, Cell{column, row}, index++});
                }
            }
        }
    }
    return anchors;
}

AnchorMaps::AnchorMaps(const std::vector<Tensor>& outputs, std::vector<AnchorLevel> levels,
                       std::vector<int> widths, InputSize image)
    : outputs_(&outputs), levels_(std::move(levels)), widths_(std::move(widths)), image_(image) {
    bool fits = outputs.size() == levels_.size() * widths_.size();
    for (std::size_t i = 0; fits && i < outputs.size(); ++i) {
        const auto& [stride, sizes] = levels_[i / widths_.size()];
        const std::vector<std::int64_t>& shape = outputs[i].shape;
        fits = shape.size() == 3 && shape[0] == std::ssize(sizes) * widths_[i % widths_.size()] &&
               shape[1] >= cells_across(image.height, stride) &&
               shape[2] >= cells_across(image.width, stride);
    }
    if (!fits) throw Error("the network's outputs do not fit the head that the model names");
    const auto padded = [&](int axis) {
        return static_cast<int>(outputs[0].shape[axis]) * levels_[0].stride;
    };
    anchors_ = lay_anchors(levels_, image, {padded(2), padded(1)});
}

Tensor AnchorMaps::highest(std::span<const double> logits) const {
    const int finest = std::ranges::min(levels_, {}, &AnchorLevel::stride).stride;
    const int rows = cells_across(image_.height, finest);
    const int columns = cells_across(image_.width, finest);
    Tensor best{{rows, columns}, std::vector<float>(static_cast<std::size_t>(rows) * columns, -INFINITY)};
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
        const Cell cell = anchors_[i].cell;
        const int side = levels_[anchors_[i].level].stride / finest;
        for (int y = cell.row * side; y < std::min((cell.row + 1) * side, rows); ++y) {
            for (int x = cell.column * side; x < std::min((cell.column + 1) * side, columns); ++x) {
                float& value = best.values[y * columns + x];
                value = std::max(value, static_cast<float>(logits[i]));
            }
        }
    }
    return best;
}

Detection boxed(std::vector<double> scores, const Box& box, InputSize image) {
    // As for a heatmap head's boxes: one that the frame cuts seldom ends exactly there.
    constexpr double cut_within = 4;
    const auto best = std::ranges::max_element(scores);
    Detection detection{.score = *best, .class_id = static_cast<int>(best - scores.begin())};
    if (scores.size() > 1) detection.class_scores = std::move(scores);
    set_shape(detection,
              {Outline::box, (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, {box.width(), box.height()}},
              image, cut_within);
    // Wholly in the padding, it has no circle either, and is dropped.
    if (!(detection.box.value_or(Box{}).area() > 0)) detection.circle = {};
    return detection;
}

}  // namespace circledet
