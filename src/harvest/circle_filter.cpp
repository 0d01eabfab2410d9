#include "harvest/circle_filter.hpp"

#include <algorithm>

#include <opencv2/core.hpp>

namespace circledet {
namespace {

constexpr double sway = 0.06;  ///< From one frame to the next, in radii.

}  // namespace

CircleFilter::CircleFilter(const UncertainCircle& first, const Nearness& guess)
    : state_(first.centre.at[0], first.centre.at[1], guess.value),
      log_radius_(first.log_radius),
      radius_variance_(first.radius_variance),
      guess_variance_(guess.variance) {
    widen(first.centre.spread);
    spread_(2, 2) = guess.variance;
}

void CircleFilter::widen(const cv::Matx22d& by) {
    for (int row = 0; row < 2; ++row) {
        for (int column = 0; column < 2; ++column) spread_(row, column) += by(row, column);
    }
}

void CircleFilter::move(const Motion& motion) {
    const cv::Vec2d parallax = motion.parallax(centre());
    const cv::Vec2d to = motion.moved(centre(), nearness());
    const double scale = motion.scale(nearness());
    const double travel = cv::norm(motion.shift()) + std::abs(motion.mean[Motion::zoom]);
    const cv::Matx33d step(scale, 0, parallax[0], 0, scale, parallax[1], 0, 0, 1);
    state_ = {to[0], to[1], nearness()};
    spread_ = step * spread_ * step.t();
    // Where the parallax's direction is in doubt, so is the way that an unknown nearness leads. That error is
    // common to all fruit, and counts only in part.
    widen(motion.scatter + motion.parallax_spread() * (0.25 * spread_(2, 2)) +
          round_spread(sway * std::exp(log_radius_) + 0.007 * travel));
    // The usual fruit, by which nearness is measured, changes along the row.
    spread_(2, 2) += square(0.1) * travel;
    log_radius_ += std::log(scale);
    radius_variance_ += square(0.015 + 0.1 * travel + 0.25 * std::abs(scale - 1));
}

UncertainCircle CircleFilter::after(const Motion& motion) const {
    CircleFilter moved = *this;
    moved.move(motion);
    return moved.belief();
}

void CircleFilter::predict(const Motion& motion) {
    const cv::Matx22d error = motion.carry(centre(), nearness()).spread;
    move(motion);
    widen(error);
    radius_variance_ += motion.spread(Motion::zoom, Motion::zoom);
}

void CircleFilter::correct(UncertainCircle seen) {
    // Of two circles that differ by more than noise, the smaller is likely a part that a leaf leaves, and off
    // centre by about as much.
    const double excess = std::clamp(std::abs(seen.log_radius - log_radius_) - 0.08, 0.0, 0.6);
    if (seen.log_radius < log_radius_) {
        seen.centre.spread += round_spread(2 * excess * circle().radius);
        seen.radius_variance += square(3 * excess);
    } else {
        widen(round_spread(excess * std::exp(seen.log_radius)));
        radius_variance_ += square(0.3 * excess);
    }
    const cv::Vec2d error = seen.centre.at - centre();
    // A jump that nothing foretold is a gust or a loose circle, and says little about nearness.
    const cv::Matx22d expected = belief().centre.spread + seen.centre.spread;
    widen(expected * std::max(0.0, surprise(error, expected) / 6 - 1));
    const cv::Matx32d gain =
        spread_.get_minor<3, 2>(0, 0) * (belief().centre.spread + seen.centre.spread).inv();
    state_ += gain * error;
    state_[2] = std::clamp(state_[2], -0.9, 2.0);
    spread_ -= gain * spread_.get_minor<2, 3>(0, 0);
    spread_ = (spread_ + spread_.t()) * 0.5;

    const double share = radius_variance_ / (radius_variance_ + seen.radius_variance);
    log_radius_ += share * (seen.log_radius - log_radius_);
    radius_variance_ *= 1 - share;
}

UncertainCircle CircleFilter::belief() const {
    return {{centre(), spread_.get_minor<2, 2>(0, 0)}, log_radius_, radius_variance_};
}

}  // namespace circledet
