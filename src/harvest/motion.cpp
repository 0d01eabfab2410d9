#include "harvest/motion.hpp"

#include <algorithm>

#include <opencv2/core.hpp>

namespace circledet {
namespace {

using Slopes = cv::Matx<double, 2, Motion::terms>;

/// The displacement is linear in the terms.
Slopes slopes(const cv::Vec2d& from, double nearness) {
    const double x = from[0];
    const double y = from[1];
    // The finer terms are measured inside the frame, and would run away far outside it.
    const double u = std::clamp(x, -0.8, 0.8);
    const double v = std::clamp(y, -0.8, 0.8);
    const double gain = 1 + nearness;
    return {gain, 0,    gain * x, -y, -nearness, 0,         u * u, u * v, u,  v,  //
            0,    gain, gain * y, x,  0,         -nearness, u * v, v * v, -v, u};
}

/// The slopes of a weighted sum of the shift and its turning part.
Slopes both(double shift, double turn) {
    Slopes by;
    by(0, Motion::shift_x) = by(1, Motion::shift_y) = shift;
    by(0, Motion::turn_x) = by(1, Motion::turn_y) = turn;
    return by;
}

}  // namespace

Motion Motion::about(const cv::Vec2d& shift, double shift_error, double roll_and_zoom_error) {
    Motion motion;
    motion.mean[shift_x] = shift[0];
    motion.mean[shift_y] = shift[1];
    motion.widen_shift(round_spread(0.85 * shift_error));
    const double length = std::hypot(cv::norm(shift), shift_error);
    for (const Term term : {zoom, roll}) motion.widen(term, roll_and_zoom_error);
    for (const Term term : {turn_x, turn_y}) motion.widen(term, 0.3 * cv::norm(shift));
    motion.widen_together(round_spread(shift_error), 0.5, 0.5);
    for (const Term term : {keystone_x, keystone_y}) motion.widen(term, 0.3 * length);
    for (const Term term : {stretch, shear}) motion.widen(term, 0.1 * length);
    motion.scatter = round_spread(0.015 * length);
    return motion;
}

cv::Vec2d Motion::moved(const cv::Vec2d& from, double nearness) const {
    return from + slopes(from, nearness) * mean;
}

Estimate Motion::carry(const cv::Vec2d& from, double nearness) const {
    const Slopes by = slopes(from, nearness);
    return {from + by * mean, by * spread * by.t()};
}

cv::Vec2d Motion::parallax(const cv::Vec2d& from) const {
    return shift() - cv::Vec2d(mean[turn_x], mean[turn_y]) + mean[zoom] * from;
}

cv::Matx22d Motion::parallax_spread() const {
    return spread.get_minor<2, 2>(shift_x, shift_x) + spread.get_minor<2, 2>(turn_x, turn_x) -
           spread.get_minor<2, 2>(shift_x, turn_x) - spread.get_minor<2, 2>(turn_x, shift_x);
}

double Motion::scale(double nearness) const {
    return std::clamp(std::hypot(1 + (1 + nearness) * mean[zoom], mean[roll]), 0.25, 4.0);
}

void Motion::widen_together(const cv::Matx22d& error, double shift, double turn) {
    const Slopes by = both(shift, turn);
    spread += by.t() * error * by;
}

void Motion::observe(const cv::Vec2d& from, double nearness, const Estimate& to) {
    const Slopes by = slopes(from, nearness);
    const Slopes shared = by * spread;
    const cv::Matx<double, terms, 2> gain = shared.t() * (shared * by.t() + to.spread).inv();
    mean += gain * (to.at - from - by * mean);
    spread -= gain * shared;
    spread = (spread + spread.t()) * 0.5;  // Rounding would otherwise build up.
}

}  // namespace circledet
