#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "heads/heatmap_targets.hpp"

namespace circledet {

/// Our own head. All cells near an object's centre learn it, as in TTFNet. Its one output holds a logit for
/// each class, the offset from the cell's centre in radii, and the logarithm of each length in cells.
struct DenseHead {
    static constexpr std::string_view kind = "dense";

    int classes = 1;
    int stride = 4;
    Outline outline = Outline::circle;

    /// It starts at a score of 0.01, which spares a short run its first steps, and at a middling size.
    [[nodiscard]] std::vector<MapGroup> maps() const {
        return {
            {"heatmap", classes, true, -4.6F}, {"offset", 2}, {"size", length_count(outline), false, 1.5F}};
    }

    [[nodiscard]] Targets targets(std::vector<CropObject> objects, int side, const LossConfig& config) const {
        const int lengths = length_count(outline);
        HeatmapTargets targets(side, stride, classes, 2 + lengths, config);
        for (const Peak& peak : targets.place(std::move(objects), outline)) {
            const Extent& extent = peak.extent;
            const std::array logs{std::log(extent.lengths[0] / stride), std::log(extent.lengths[1] / stride)};
            for (const auto& [cell, share] : targets.draw(peak, spread(extent.radius() / stride, config))) {
                targets.regress(cell, share,
                                {(extent.x - centre(cell.column)) / extent.radius(),
                                 (extent.y - centre(cell.row)) / extent.radius()},
                                std::span(logs).first(lengths));
            }
        }
        return std::move(targets).finish();
    }

    [[nodiscard]] LossTerms loss(const LossInput& input) const;

    [[nodiscard]] Heatmaps heatmaps(const std::vector<Tensor>& outputs, InputSize image) const {
        return {outputs.at(0), classes + 2 + length_count(outline), classes, stride, image};
    }

    [[nodiscard]] std::vector<Detection> decode(const std::vector<Tensor>& outputs, InputSize image,
                                                double threshold) const {
        const Heatmaps output = heatmaps(outputs, image);
        std::vector<Detection> found;
        for (const Cell cell : output.peaks(threshold)) {
            Extent extent{outline};
            for (int i = 0; i < length_count(outline); ++i)
                extent.lengths.at(i) = stride * std::exp(std::min(output.at(classes + 2 + i, cell), 8.0));
            extent.x = centre(cell.column) + output.at(classes, cell) * extent.radius();
            extent.y = centre(cell.row) + output.at(classes + 1, cell) * extent.radius();
            // The middle of the object votes for the class. The peak alone is the cell where one class
            // happens to be surest, and so is more often wrong.
            const auto reach = static_cast<int>(std::min(2.0, 0.4 * extent.radius() / stride));
            found.push_back(classified(output.logits(cell, reach), std::ranges::max(output.logits(cell))));
            set_shape(found.back(), extent, image, stride);
        }
        return found;
    }

    /// Of a column or a row, in pixels.
    [[nodiscard]] double centre(int index) const { return (index + 0.5) * stride; }

    /// For a radius in cells.
    static Bell spread(double radius, const LossConfig& config) {
        // The background under an object's Gaussian grows with its size. With one fixed weight against that,
        // large objects would learn only low scores.
        constexpr double plain_radius = 4;
        const double sigma = std::max(config.sigma * radius, 0.5);
        return {.sigma = sigma,
                .reach = static_cast<int>(std::ceil(3 * sigma)),
                .positive_from = config.core,
                .regress_from = 0.1,
                .weight = std::pow(std::max(1.0, radius / plain_radius), config.size_emphasis),
                .classes_compete = true};
    }
};

}  // namespace circledet
