#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "heads/heatmap_targets.hpp"

namespace circledet {

/// TomatoDet's head and, with boxes, CenterNet's. One cell learns each object. Its one output holds a logit
/// for each class, the offset from the cell's corner, and the lengths, all in cells.
struct PaperHead {
    static constexpr std::string_view kind = "paper";

    int classes = 1;
    int stride = 4;
    Outline outline = Outline::circle;

    /// Each class has a radius map of its own (TomatoDet, Eq. 5); all share the maps of a box.
    [[nodiscard]] bool sizes_by_class() const { return outline == Outline::circle; }
    [[nodiscard]] int size_maps() const { return sizes_by_class() ? classes : length_count(outline); }
    [[nodiscard]] int first_length(int class_id) const { return sizes_by_class() ? class_id : 0; }

    /// It starts at a score of 0.1, as CenterNet does.
    [[nodiscard]] std::vector<MapGroup> maps() const {
        return {{"heatmap", classes, true, -2.19F}, {"offset", 2}, {"size", size_maps(), sizes_by_class()}};
    }

    [[nodiscard]] Targets targets(std::vector<CropObject> objects, int side, const LossConfig& config) const {
        HeatmapTargets targets(side, stride, classes, 2 + size_maps(), config);
        for (const Peak& peak : targets.place(std::move(objects), outline)) {
            const Extent& extent = peak.extent;
            const std::array lengths{extent.lengths[0] / stride, extent.lengths[1] / stride};
            // CenterNet's width, which the paper leaves to it (TomatoDet, Eq. 3).
            const auto reach = static_cast<int>(0.273 * 2 * extent.radius() / stride);
            for (const auto& [cell, share] :
                 targets.draw(peak, {.sigma = (2 * reach + 1) / 6.0, .reach = reach})) {
                targets.regress(cell, share, {extent.x / stride - cell.column, extent.y / stride - cell.row},
                                std::span(lengths).first(length_count(outline)), first_length(peak.class_id));
            }
        }
        return std::move(targets).finish();
    }

    [[nodiscard]] LossTerms loss(const LossInput& input) const;

    [[nodiscard]] Heatmaps heatmaps(const std::vector<Tensor>& outputs, InputSize image) const {
        return {outputs.at(0), classes + 2 + size_maps(), classes, stride, image};
    }

    /// TomatoDet, Eq. 4 and 5.
    [[nodiscard]] std::vector<Detection> decode(const std::vector<Tensor>& outputs, InputSize image,
                                                double threshold) const {
        const Heatmaps output = heatmaps(outputs, image);
        std::vector<Detection> found;
        for (const Cell cell : output.peaks(threshold)) {
            const std::vector<double> logits = output.logits(cell);
            Detection& detection = found.emplace_back(classified(logits, std::ranges::max(logits)));
            Extent extent{outline, (cell.column + output.at(classes, cell)) * stride,
                          (cell.row + output.at(classes + 1, cell)) * stride};
            for (int i = 0; i < length_count(outline); ++i)
                extent.lengths.at(i) =
                    stride * output.at(classes + 2 + first_length(detection.class_id) + i, cell);
            set_shape(detection, extent, image, stride);
        }
        return found;
    }
};

}  // namespace circledet
