#include "detect/light.hpp"

#include <algorithm>
#include <cmath>

namespace circledet {
namespace {

constexpr int grid = 32;
constexpr float clipped = 250;
constexpr float noise = 4;  // Added to each channel, so that black has no colour.

// Casts are natural logarithms of red or blue over green.
/// Leaves, soil and wood tint a scene as a lamp does, so a common cast is only partly believed, within a
/// limit that cannot carry a fruit through a whole stage.
constexpr double common_belief = 0.6;
constexpr double common_limit = 0.1;
constexpr double lamp_limit = 0.5;

/// Ripening fruit, and soil. They would make any light seem red.
bool is_warm(const Rgb& colour) {
    return colour.red > 1.5F * colour.blue && colour.red > 1.15F * colour.green;
}

/// Hardly anything in a crop reflects both more red and more blue than green, so that is the lamps' doing.
/// Grow lamps give up to about four times as much red as blue, and the leaves hide a little of their blue.
double lamp_cast(double red, double blue) {
    return std::clamp(std::min(red, 4 * blue + 0.1), 0.0, lamp_limit);
}

}  // namespace

Rgb white_balance(const cv::Mat& image, ChannelOrder order) {
    cv::Vec3d sum;
    int witnesses = 0;
    for (int row = 0; row < grid; ++row) {
        for (int column = 0; column < grid; ++column) {
            const Rgb pixel = pixel_at(image, static_cast<int>((column + 0.5) * image.cols / grid),
                                       static_cast<int>((row + 0.5) * image.rows / grid), order);
            const Rgb colour{pixel.red + noise, pixel.green + noise, pixel.blue + noise};
            if (is_warm(colour)) continue;
            ++witnesses;
            if (std::max({pixel.red, pixel.green, pixel.blue}) >= clipped) continue;
            // The brightest places are sheen and white things, which show the light itself.
            const double brightness = pixel.red + pixel.green + pixel.blue;
            const double squared = brightness * brightness;
            sum += squared * squared * brightness * cv::Vec3d(colour.red, colour.green, colour.blue);
        }
    }
    if (sum[1] == 0) return {1, 1, 1};
    const double red = std::log(sum[0] / sum[1]);
    const double blue = std::log(sum[2] / sum[1]);
    // What little lies between the fruit of a pile or a close-up is tinted by them, and proves nothing.
    const double trust = std::clamp((static_cast<double>(witnesses) / (grid * grid) - 0.2) / 0.3, 0.0, 1.0);
    const auto gain = [&](double cast) { return static_cast<float>(std::exp(-trust * cast)); };
    return {gain(lamp_cast(red, blue) + std::clamp(common_belief * red, -common_limit, common_limit)), 1,
            gain(std::clamp(blue, 0.0, lamp_limit))};
}

}  // namespace circledet
