#include "circledet/ripeness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "detect/light.hpp"
#include "detect/network_input.hpp"
#include "geometry/circle_index.hpp"

// docs/measuring.md gives the method, and the photos on which its constants were chosen.

namespace circledet {
namespace {

constexpr int steps = 6;         // Places on either side of the centre.
constexpr double reach = 0.9;    // In radii: circles are a little loose.
constexpr float shared = 0.02F;  // The weight of a place that a surer fruit covers too.
constexpr float least_chroma = 3;

struct Vote {
    float redness;
    float weight;
};

/// Chlorophyll absorbs red and lycopene green. The white that sheen and haze add is mostly discounted; not
/// wholly, as hue would, since the hue of a pale green fruit is noise. It runs from -1 to 1.
float redness_of(const Rgb& skin) {
    const float white = std::min({skin.red, skin.green, skin.blue});
    return (skin.red - skin.green) / (std::max(skin.red, skin.green) - 0.6F * white);
}

/// Skin absorbs blue at every stage. Highlights, hairy stems, the backs of leaves and purple shadows do not.
float likeness_to_skin(const Rgb& colour) {
    const float yellowness = std::max(1 - colour.blue / std::max(colour.red, colour.green), 0.0F) + 0.05F;
    return yellowness * yellowness;
}

float weighted_median(std::vector<Vote>& votes) {
    std::ranges::sort(votes, {}, &Vote::redness);
    float left = 0;
    for (const Vote& vote : votes) left += vote.weight / 2;
    for (const Vote& vote : votes) {
        left -= vote.weight;
        if (left <= 0) return vote.redness;
    }
    return votes.back().redness;
}

/// Puts the default cuts at the rednesses that part the stages best.
double on_scale(double redness) {
    constexpr std::array knots{-0.25, 0.07, 0.45, 0.85};
    constexpr std::array values{0.0, StageCuts{}.turning, StageCuts{}.ripe, 1.0};
    const std::size_t i = std::upper_bound(knots.begin() + 1, knots.end() - 1, redness) - knots.begin();
    const double share = std::clamp((redness - knots[i - 1]) / (knots[i] - knots[i - 1]), 0.0, 1.0);
    // As it is printed, so that a reader's cuts give the same stage.
    return std::round(1000 * std::lerp(values[i - 1], values[i], share)) / 1000;
}

class SkinReader {
public:
    SkinReader(const cv::Mat& image, ChannelOrder order)
        : image_(image), order_(order), gains_(white_balance(image, order)) {}

    std::optional<double> ripeness(const Circle& circle, const std::vector<Circle>& in_front) {
        constexpr double step = 1 / (steps + 0.5);
        votes_.clear();
        float chroma = 0;
        for (int j = -steps; j <= steps; ++j) {
            for (int i = -steps; i <= steps; ++i) {
                const auto off_centre = static_cast<float>((i * i + j * j) * step * step);
                const cv::Point2d at(circle.x + reach * circle.radius * step * i,
                                     circle.y + reach * circle.radius * step * j);
                if (off_centre > 1 || !cv::Rect2d(0, 0, image_.cols, image_.rows).contains(at)) continue;
                const auto [red, green, blue] =
                    pixel_at(image_, static_cast<int>(at.x), static_cast<int>(at.y), order_);
                chroma = std::max({chroma, std::abs(red - green), std::abs(green - blue)});
                const Rgb colour{(red + 1) * gains_.red, green + 1, (blue + 1) * gains_.blue};
                const bool covered = std::ranges::any_of(in_front, [&](const Circle& other) {
                    const cv::Point2d apart = at - cv::Point2d(other.x, other.y);
                    return apart.dot(apart) < other.radius * other.radius;
                });
                votes_.push_back({redness_of(colour),
                                  likeness_to_skin(colour) * (1 - off_centre / 2) * (covered ? shared : 1)});
            }
        }
        if (chroma < least_chroma) return std::nullopt;
        return on_scale(weighted_median(votes_));
    }

private:
    cv::Mat image_;
    ChannelOrder order_;
    Rgb gains_;
    std::vector<Vote> votes_;
};

}  // namespace

void measure_ripeness(const cv::Mat& image, std::span<Detection> fruit, const StageCuts& cuts,
                      ChannelOrder order) {
    check_image(image);
    check_cuts(cuts);
    CircleIndex index;
    for (std::size_t i = 0; i < fruit.size(); ++i) {
        const Circle& circle = fruit[i].circle;
        if (!std::isfinite(circle.x + circle.y + circle.radius) || circle.radius < 0)
            throw Error("a circle must be finite, and its radius not negative");
        index.insert(circle, i);
        fruit[i].ripeness.reset();
        fruit[i].stage.reset();
    }
    if (fruit.empty() || image.channels() == 1) return;
    SkinReader reader(image, order);
    std::vector<Circle> in_front;
    for (Detection& each : fruit) {
        // The fruit in front is the surer one. Weaker ones do not matter, and so neither does the threshold.
        in_front.clear();
        for (const std::size_t i : index.candidates(each.circle, 0.04)) {
            const Detection& other = fruit[i];
            if (&other != &each && other.score >= each.score &&
                intersection_area(other.circle, each.circle) > 0)
                in_front.push_back(other.circle);
        }
        if (const std::optional<double> ripeness = reader.ripeness(each.circle, in_front)) {
            each.ripeness = ripeness;
            each.stage = stage_of(*ripeness, cuts);
        }
    }
}

}  // namespace circledet
