#include "harvest/smear.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "detect/light.hpp"
#include "detect/scales.hpp"
#include "harvest/view.hpp"

namespace circledet {
namespace {

constexpr int reach = 8;  ///< The steps in a line of samples. A longer smear reads as about this long.

/// How the brightness changes along one direction.
struct Edges {
    double fine = 0;   ///< The sum of squared changes over one step.
    double width = 0;  ///< In steps: how many times larger the change over a whole line is.
};

/// From short lines all over the frame, in green, which is in one place in either channel order.
Edges edges_along(const cv::Mat& frame, cv::Point step) {
    constexpr double most_lines = 3000;
    const int apart = cvCeil(std::sqrt(static_cast<double>(frame.total()) / most_lines));
    const int margin = reach / 2 * std::max(std::abs(step.x), std::abs(step.y));
    const auto green = [&](cv::Point at) {
        return static_cast<int>(pixel_at(frame, at.x, at.y, ChannelOrder::bgr).green);
    };
    // The 1 stands for noise, so that a blank frame has no edges.
    double fine = 1;
    double coarse = 1;
    for (int y = margin; y < frame.rows - margin; y += apart) {
        for (int x = margin; x < frame.cols - margin; x += apart) {
            const cv::Point start = cv::Point(x, y) - reach / 2 * step;
            std::array<int, reach + 1> line{};
            for (int i = 0; i <= reach; ++i) line[i] = green(start + i * step);
            int changes = 0;
            for (int i = 0; i < reach; ++i) changes += (line[i + 1] - line[i]) * (line[i + 1] - line[i]);
            fine += 1 + static_cast<double>(changes) / reach;
            coarse += 1 + square(line.back() - line.front());
        }
    }
    return {fine, std::sqrt(coarse / fine)};
}

}  // namespace

double measure_smear(const cv::Mat& frame) {
    constexpr double usual_side = 600;  // Larger frames are sampled in longer steps.
    const int step = std::max(1, cvRound(std::sqrt(static_cast<double>(frame.total())) / usual_side));
    double widening = 0;
    for (const cv::Point way : {cv::Point(step, 0), cv::Point(step, step)}) {
        const Edges one = edges_along(frame, way);
        const Edges other = edges_along(frame, {-way.y, way.x});
        // Stakes and wires have wider edges across them too, but there the changes are the stronger.
        widening =
            std::max(widening, one.fine < other.fine ? one.width - other.width : other.width - one.width);
    }
    // Fitted to greenhouse photos, sharp and smeared by up to 7 pixels.
    constexpr double when_sharp = 0.3;
    constexpr double steps_per_widening = 7;
    return step * std::clamp(steps_per_widening * (widening - when_sharp), 0.0, 1.0 * reach);
}

double score_if_sharp(double score, double diameter, double smear) {
    if (!(score > 0 && score < 1)) return score;
    // The smaller the fruit, the more a smear costs it. But among the very smallest it is mostly specks that
    // would gain. The limit keeps a count about as precise as a sharp photo's.
    const double share = smear / std::max(diameter, smallest_clear);
    constexpr double harmless_share = 0.1;
    constexpr double log_odds_per_share = 10;
    constexpr double most_log_odds = 0.6;
    const double gain =
        std::exp(std::clamp(log_odds_per_share * (share - harmless_share), 0.0, most_log_odds));
    return gain * score / (1 + (gain - 1) * score);
}

}  // namespace circledet
