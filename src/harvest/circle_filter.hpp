#pragma once

#include "harvest/motion.hpp"
#include "harvest/nearness_by_size.hpp"

namespace circledet {

/// A circle in the coordinates of View, and how far off it may be.
struct UncertainCircle {
    Estimate centre;
    double log_radius = 0;
    double radius_variance = 0;  ///< Of the logarithm.
};

/// A Kalman filter on a fruit that hangs still. The picture's motion is its input, and it learns the fruit's
/// nearness from how much faster or slower than the rest it moves.
class CircleFilter {
public:
    CircleFilter(const UncertainCircle& first, const Nearness& guess);

    /// Where a motion takes it. The motion's own error is not included.
    [[nodiscard]] UncertainCircle after(const Motion& motion) const;
    void predict(const Motion& motion);
    void correct(UncertainCircle seen);

    [[nodiscard]] UncertainCircle belief() const;
    [[nodiscard]] Circle circle() const { return {state_[0], state_[1], std::exp(log_radius_)}; }
    [[nodiscard]] cv::Vec2d centre() const { return {state_[0], state_[1]}; }
    [[nodiscard]] double nearness() const { return state_[2]; }
    /// Whether its motion has told more of its nearness than the first guess did.
    [[nodiscard]] bool knows_nearness() const { return spread_(2, 2) < 0.4 * guess_variance_; }

private:
    void move(const Motion& motion);
    void widen(const cv::Matx22d& by);

    cv::Vec3d state_;  ///< x, y and nearness.
    cv::Matx33d spread_;
    double log_radius_;
    double radius_variance_;
    double guess_variance_;
};

}  // namespace circledet
