#include "circledet/ripeness.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "base/statistics.hpp"
#include "detect/network_input.hpp"

namespace circledet {
namespace {

constexpr double green_hue = 115;  // Degrees in CIELAB.
constexpr double red_hue = 35;

std::optional<double> ripeness_of(const cv::Mat& image, const Circle& circle, ChannelOrder order) {
    constexpr int steps = 5;
    std::vector<cv::Vec3b> skin;
    for (int j = -steps; j <= steps; ++j) {
        for (int i = -steps; i <= steps; ++i) {
            const double x = circle.x + 0.6 * circle.radius * i / steps;
            const double y = circle.y + 0.6 * circle.radius * j / steps;
            if (i * i + j * j <= steps * steps && x >= 0 && y >= 0 && x < image.cols && y < image.rows)
                skin.emplace_back(image.ptr(static_cast<int>(y), static_cast<int>(x)));
        }
    }
    if (skin.empty()) return std::nullopt;
    cv::cvtColor(skin, skin, order == ChannelOrder::bgr ? cv::COLOR_BGR2Lab : cv::COLOR_RGB2Lab);
    std::vector<double> hues;
    for (const cv::Vec3b& lab : skin) {
        const double a = lab[1] - 128;
        const double b = lab[2] - 128;
        if (std::hypot(a, b) > 4) hues.push_back(std::atan2(std::max(b, 0.0), a) * 180 / std::numbers::pi);
    }
    if (hues.empty()) return std::nullopt;
    return std::clamp((green_hue - quantile(hues, 0.3)) / (green_hue - red_hue), 0.0, 1.0);
}

}  // namespace

void measure_ripeness(const cv::Mat& image, std::span<Detection> fruit, const StageCuts& cuts,
                      ChannelOrder order) {
    check_image(image);
    check_cuts(cuts);
    for (Detection& each : fruit) {
        each.ripeness = image.channels() == 1 ? std::nullopt : ripeness_of(image, each.circle, order);
        each.stage = each.ripeness ? std::optional(stage_of(*each.ripeness, cuts)) : std::nullopt;
    }
}

}  // namespace circledet
