#pragma once

#include <Eigen/Dense>

#include "circledet/geometry.hpp"

namespace circledet {

/// A Kalman filter on a circle. The camera's shift is its input; its own velocity is what that leaves over,
/// such as the parallax of a near fruit. Noise is in proportion to the radius.
class CircleFilter {
public:
    explicit CircleFilter(const Circle& first) {
        state_ << first.x, first.y, first.radius, 0, 0;
        covariance_ = variances(0.2, 0.2, 0.1);
    }

    void predict(double shift_x, double shift_y) {
        Matrix motion = Matrix::Identity();
        motion(0, 3) = motion(1, 4) = 1;
        motion(3, 3) = motion(4, 4) = 0.95;  // An unseen fruit does not drift off.
        state_ = motion * state_ + Vector(shift_x, shift_y, 0, 0, 0);
        covariance_ = motion * covariance_ * motion.transpose() + variances(0.08, 0.03, 0.015);
    }

    /// `error` is the measurement's standard deviation, in radii.
    void correct(const Circle& seen, double error) {
        const Eigen::Matrix3d spread =
            covariance_.topLeftCorner<3, 3>() + variances(error, error, 0).topLeftCorner<3, 3>();
        const Eigen::Matrix<double, 5, 3> gain = covariance_.leftCols<3>() * spread.inverse();
        state_ += gain * (Eigen::Vector3d(seen.x, seen.y, seen.radius) - state_.head<3>());
        covariance_ -= (gain * covariance_.topRows<3>()).eval();
    }

    /// For frames that are `scale` times as large from now on.
    void rescale(double scale) {
        state_ *= scale;
        covariance_ *= scale * scale;
    }

    [[nodiscard]] Circle circle() const { return {state_[0], state_[1], state_[2]}; }

private:
    using Vector = Eigen::Matrix<double, 5, 1>;
    using Matrix = Eigen::Matrix<double, 5, 5>;

    [[nodiscard]] Matrix variances(double position, double radius, double velocity) const {
        return (state_[2] * Vector(position, position, radius, velocity, velocity)).cwiseAbs2().asDiagonal();
    }

    Vector state_;  ///< x, y, radius, and the velocity in x and y.
    Matrix covariance_;
};

}  // namespace circledet
