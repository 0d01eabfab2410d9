#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "heads/anchors.hpp"
#include "heads/box_suppression.hpp"

// The two SSD heads of TensorFlow's Object Detection API. Each level has two outputs: four box codes for each
// anchor, and for each anchor a logit for the background and one for each class.

namespace circledet {

/// A box relative to an anchor, y first.
using BoxCode = std::array<double, 4>;

inline BoxCode code_of(const Box& box, const Anchor& anchor) {
    return {10 * ((box.y0 + box.y1) / 2 - anchor.y) / anchor.height,
            10 * ((box.x0 + box.x1) / 2 - anchor.x) / anchor.width,
            5 * std::log(box.height() / anchor.height), 5 * std::log(box.width() / anchor.width)};
}

inline Box box_of(const BoxCode& code, const Anchor& anchor) {
    const auto growth = [](double value) { return std::exp(std::min(value / 5, 8.0)); };
    return box_around(anchor.x + code[1] / 10 * anchor.width, anchor.y + code[0] / 10 * anchor.height,
                      anchor.width * growth(code[3]), anchor.height * growth(code[2]));
}

/// All that the two share, given their anchors.
struct SsdCoding {
    std::vector<AnchorLevel> levels;
    int classes = 1;

    /// Those of one level, whose logits start at `bias`.
    [[nodiscard]] std::vector<MapGroup> maps(const AnchorLevel& level, float bias) const;
    /// An anchor takes its best object from an IoU of 0.5, and each object claims its best anchor at any IoU.
    [[nodiscard]] Targets targets(const std::vector<CropObject>& objects, int side,
                                  const LossConfig& config) const;
    [[nodiscard]] Tensor best_logits(const std::vector<Tensor>& outputs, InputSize image) const;
    [[nodiscard]] std::vector<Detection> decode(const std::vector<Tensor>& outputs, InputSize image,
                                                double threshold) const;
};

inline constexpr BoxSuppression ssd_suppression{.max_overlap = 0.6};

/// The original SSD: six levels with a predictor each, and hard negatives.
struct SsdHead {
    static constexpr std::string_view kind = "ssd";
    static constexpr BoxSuppression suppression = ssd_suppression;

    int classes = 1;
    int stride = 16;  ///< Of the first level.
    Outline outline = Outline::box;
    int size = 300;  ///< The anchors are shares of this many pixels.

    [[nodiscard]] SsdCoding coding() const;
    [[nodiscard]] std::vector<MapGroup> maps() const;
    [[nodiscard]] LossTerms loss(const LossInput& input) const;
};

/// SSD on a feature pyramid, also called RetinaNet: one predictor for all levels, and the focal loss.
struct RetinaHead {
    static constexpr std::string_view kind = "retina";
    static constexpr BoxSuppression suppression = ssd_suppression;

    int classes = 1;
    int stride = 8;  ///< Of the first level. The last has 128.
    Outline outline = Outline::box;

    [[nodiscard]] SsdCoding coding() const;
    [[nodiscard]] std::vector<MapGroup> maps() const;
    [[nodiscard]] LossTerms loss(const LossInput& input) const;
};

}  // namespace circledet
