#pragma once

#include <algorithm>
#include <cmath>

namespace circledet {

struct Nearness {
    double value = 0;
    double variance = 0;
};

/// Guesses a new fruit's nearness from its size. Where all fruit are of one size, the larger in the picture
/// are nearer; on a flat wall they are not. Which holds is learnt from the fruit that went before.
class NearnessBySize {
public:
    /// A fruit's size against the usual one's, as a logarithm.
    [[nodiscard]] double excess(double log_radius) const {
        return std::clamp(log_radius - usual_, -1.0, 1.0);
    }

    [[nodiscard]] Nearness guess(double log_radius) const {
        const double gain = std::exp(power() * excess(log_radius));
        const double unexplained = std::max(0.0, yy_ - 2 * power() * xy_ + power() * power() * xx_);
        return {gain - 1, gain * gain * std::max(0.01, (unexplained + 0.4) / (lessons_ + 5))};
    }

    /// Takes a new fruit's size into the usual one.
    void meet(double log_radius) {
        met_ = std::min(met_ + 1, memory);
        usual_ += (log_radius - usual_) / met_;
    }
    void zoom(double scale) { usual_ += std::log(scale); }

    void learn(double log_radius, double nearness) {
        const double x = excess(log_radius);
        const double y = std::log1p(nearness);
        constexpr double keep = 1 - 1 / memory;
        xx_ = keep * xx_ + x * x;
        xy_ = keep * xy_ + x * y;
        yy_ = keep * yy_ + y * y;
        lessons_ = keep * lessons_ + 1;
    }

private:
    static constexpr double memory = 40;  ///< In fruit.

    /// By least squares, from a start halfway.
    [[nodiscard]] double power() const { return std::clamp((xy_ + 0.5 * 0.2) / (xx_ + 0.2), 0.0, 1.0); }

    double usual_ = 0;
    double met_ = 0;
    double xx_ = 0;
    double xy_ = 0;
    double yy_ = 0;
    double lessons_ = 0;
};

}  // namespace circledet
