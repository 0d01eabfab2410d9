#pragma once

#include <cstdint>

#include "harvest/view.hpp"

namespace circledet {

/// A place, and the covariance of its error.
struct Estimate {
    cv::Vec2d at;
    cv::Matx22d spread;
};

/// The squared distance, in standard deviations.
inline double surprise(const cv::Vec2d& error, const cv::Matx22d& spread) {
    return error.dot(spread.inv() * error);
}

/// A Gaussian belief in how the picture moved between two frames, in the coordinates of View.
///
/// A thing's *nearness* is the depth of the usual fruit over its own, less one. What the camera's travel does
/// to the picture grows with it, and what its turning does is the same for all.
struct Motion {
    enum Term : std::uint8_t {
        shift_x,
        shift_y,
        zoom,
        roll,
        turn_x,  ///< The part of the shift that comes from turning, and so has no parallax.
        turn_y,
        keystone_x,
        keystone_y,
        stretch,
        shear,
        terms
    };
    using Vector = cv::Vec<double, terms>;

    Vector mean;
    cv::Matx<double, terms, terms> spread;
    cv::Matx22d scatter;  ///< Of single things about it.

    /// A motion of about `shift`, and otherwise unknown but for what goes with a shift of that size.
    static Motion about(const cv::Vec2d& shift, double shift_error, double roll_and_zoom_error);

    [[nodiscard]] cv::Vec2d shift() const { return {mean[shift_x], mean[shift_y]}; }
    [[nodiscard]] cv::Vec2d moved(const cv::Vec2d& from, double nearness = 0) const;
    /// With the error that the belief leaves.
    [[nodiscard]] Estimate carry(const cv::Vec2d& from, double nearness) const;
    /// How much further a thing moves for each unit of nearness.
    [[nodiscard]] cv::Vec2d parallax(const cv::Vec2d& from) const;
    [[nodiscard]] cv::Matx22d parallax_spread() const;
    [[nodiscard]] double scale(double nearness) const;

    void widen(Term term, double deviation) { spread(term, term) += square(deviation); }
    void widen_shift(const cv::Matx22d& by) { widen_together(by, 1, 0); }
    /// Makes the shift and its turning part uncertain together, by `shift` and `turn` times one error.
    void widen_together(const cv::Matx22d& error, double shift, double turn);
    /// Takes in that a thing went to `to`.
    void observe(const cv::Vec2d& from, double nearness, const Estimate& to);
};

}  // namespace circledet
