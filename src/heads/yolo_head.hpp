#pragma once

#include <string_view>

#include "heads/anchors.hpp"
#include "heads/box_suppression.hpp"

namespace circledet {

/// All of YOLO's head but its loss. Each level has one output, which holds for each anchor x, y, the width,
/// the height, the objectness and a logit for each class.
struct YoloCoding {
    /// A centre can reach a little past its cell, so that the sigmoid need not saturate at the edge.
    static constexpr double centre_reach = 1.05;

    std::vector<AnchorLevel> levels;
    int classes = 1;

    /// An object has one anchor: the one of the nearest shape, in the cell of its centre. The values are its
    /// centre, width and height.
    [[nodiscard]] Targets targets(const std::vector<CropObject>& objects, int side,
                                  const LossConfig& config) const;
    [[nodiscard]] Tensor best_logits(const std::vector<Tensor>& outputs, InputSize image) const;
    [[nodiscard]] std::vector<Detection> decode(const std::vector<Tensor>& outputs, InputSize image,
                                                double threshold) const;
};

/// YOLOv4-tiny's head, with the anchors that Darknet advises for one's own classes.
struct YoloHead {
    static constexpr std::string_view kind = "yolo";
    static constexpr BoxSuppression suppression{.max_overlap = 0.45, .by_distance = true};

    int classes = 1;
    int stride = 16;  ///< Of the fine level, which comes second.
    Outline outline = Outline::box;

    [[nodiscard]] YoloCoding coding() const {
        return {{{2 * stride, {{81, 82}, {135, 169}, {344, 319}}}, {stride, {{10, 14}, {23, 27}, {37, 58}}}},
                classes};
    }

    [[nodiscard]] std::vector<MapGroup> maps() const;
    [[nodiscard]] LossTerms loss(const LossInput& input) const;
};

}  // namespace circledet
