#pragma once

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"
#include "harvest/patch.hpp"

namespace circledet {

/// How a fruit looks. Fruit are much alike, so the stalks, leaves and neighbours around it count too.
class Look {
public:
    Look() = default;
    /// `circle` is in the frame's pixels.
    Look(const cv::Mat& frame, const Circle& circle);

    /// The logarithm of how much likelier the two looks are for one fruit than for two.
    [[nodiscard]] double likeness(const Look& other) const;
    /// The share of it that was inside the frame.
    [[nodiscard]] double completeness() const { return completeness_; }

private:
    Patch skin_;
    Patch skin_colour_;
    Patch surroundings_;
    Patch surrounding_colour_;
    double completeness_ = 0;
    cv::Vec2f colour_;  ///< The first and the last channel's shares of the skin's light.
};

}  // namespace circledet
