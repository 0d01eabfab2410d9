#pragma once

#include <cmath>

#include <opencv2/core/matx.hpp>
#include <opencv2/core/types.hpp>

#include "circledet/geometry.hpp"

namespace circledet {

/// The tracker's coordinates, which are the same at every resolution: from the frame's centre, in units of
/// the root of its area.
class View {
public:
    explicit View(cv::Size frame)
        : pixels_(std::sqrt(static_cast<double>(frame.width) * frame.height)),
          half_(frame.width / pixels_ / 2, frame.height / pixels_ / 2) {}

    [[nodiscard]] Circle from_pixels(const Circle& c) const {
        return {c.x / pixels_ - half_[0], c.y / pixels_ - half_[1], c.radius / pixels_};
    }
    [[nodiscard]] Circle to_pixels(const Circle& c) const {
        return {(c.x + half_[0]) * pixels_, (c.y + half_[1]) * pixels_, c.radius * pixels_};
    }

    /// How far a point is from the nearest edge; below zero outside.
    [[nodiscard]] double margin(const cv::Vec2d& at) const {
        return std::min(half_[0] - std::abs(at[0]), half_[1] - std::abs(at[1]));
    }
    /// About the share of the view that a shift replaces.
    [[nodiscard]] double stride(const cv::Vec2d& shift) const {
        return std::hypot(shift[0] / half_[0], shift[1] / half_[1]) / 2;
    }

private:
    double pixels_;
    cv::Vec2d half_;
};

inline cv::Vec2d centre_of(const Circle& circle) {
    return {circle.x, circle.y};
}

inline double square(double value) {
    return value * value;
}

/// The covariance of an error that is the same in all directions.
inline cv::Matx22d round_spread(double deviation) {
    return cv::Matx22d::eye() * square(deviation);
}

}  // namespace circledet
