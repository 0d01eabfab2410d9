#pragma once

#include <array>
#include <span>
#include <vector>

#include "heads/outline.hpp"
#include "heads/peaks.hpp"

// What the heads with anchors share: where the anchors lie, and how to read the outputs at each.

namespace circledet {

/// One grid of anchors.
struct AnchorLevel {
    int stride = 0;
    std::vector<std::array<double, 2>>
        sizes;  ///< The width and height of each of a cell's anchors, in pixels.
};

inline Box box_around(double x, double y, double width, double height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/// A box that a prediction is relative to, in pixels.
struct Anchor {
    double x = 0;  ///< Of the centre.
    double y = 0;
    double width = 0;
    double height = 0;
    int level = 0;
    Cell cell;
    int index = 0;  ///< Among its cell's anchors.

    [[nodiscard]] Box box() const { return box_around(x, y, width, height); }
};

/// The anchors of the cells that show `image`, by level, row, column and index. Each lies in the middle of
/// its cell, or of the part of a coarse cell that the `padded` input reaches.
std::vector<Anchor> lay_anchors(std::span<const AnchorLevel> levels, InputSize image, InputSize padded);

/// A network's outputs, read by anchor. Each level has one output for each of `widths`, which holds so many
/// values for one anchor after the other.
class AnchorMaps {
public:
    /// Throws Error unless the outputs have those shapes, and cover the image.
    AnchorMaps(const std::vector<Tensor>& outputs, std::vector<AnchorLevel> levels, std::vector<int> widths,
               InputSize image);

    [[nodiscard]] const std::vector<Anchor>& anchors() const { return anchors_; }

    /// The value `index` of an anchor, in its level's output `part`.
    [[nodiscard]] double at(const Anchor& anchor, int part, int index) const {
        const Tensor& output = (*outputs_)[anchor.level * widths_.size() + part];
        const int map = anchor.index * widths_[part] + index;
        return output
            .values[(map * output.shape[1] + anchor.cell.row) * output.shape[2] + anchor.cell.column];
    }

    /// For a logit of each anchor, the highest at each place, in the cells of the finest level.
    [[nodiscard]] Tensor highest(std::span<const double> logits) const;

private:
    const std::vector<Tensor>* outputs_;
    std::vector<AnchorLevel> levels_;
    std::vector<int> widths_;
    InputSize image_;
    std::vector<Anchor> anchors_;
};

/// A detection of the best of these scores, one for each class, whose box is cut to the image.
Detection boxed(std::vector<double> scores, const Box& box, InputSize image);

}  // namespace circledet
