#include "detect/colour_vote.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "detect/light.hpp"
#include "heads/peaks.hpp"

namespace circledet {
namespace {

constexpr int sample_count = 101;
constexpr double sampled_radius = 0.8;
constexpr std::array ranks{15, 50, 85};
constexpr std::size_t measure_count = colour_feature_count / ranks.size();

/// Points that cover the unit disc evenly, as a sunflower's seeds do.
const std::array<cv::Point2d, sample_count>& sample_points() {
    static const auto points = [] {
        std::array<cv::Point2d, sample_count> all;
        for (int i = 0; i < sample_count; ++i) {
            const double angle = i * 2 * std::numbers::pi * (2 - std::numbers::phi);
            all.at(i) = std::sqrt((i + 0.5) / sample_count) * cv::Point2d(std::cos(angle), std::sin(angle));
        }
        return all;
    }();
    return points;
}

/// Two ratios of the channels, the brightness, and the cosine and the sine of the hue.
std::array<float, measure_count> measures_of(const Rgb& colour) {
    const auto [red, green, blue] = colour;
    constexpr float dark = 8;  // Keeps the noise of dark and of grey pixels small.
    const float redness = red - green;
    const float yellowness = (red + green) / 2 - blue;
    const float chroma = std::sqrt(redness * redness + yellowness * yellowness) + dark / 2;
    return {(red + dark) / (green + dark), std::sqrt((red + dark) * (green + dark)) / (blue + dark),
            (red + green + blue) / 3 + dark, redness / chroma, yellowness / chroma};
}

void normalise_logarithms(std::vector<double>& logs) {
    const double highest = std::ranges::max(logs);
    double sum = 0;
    for (const double each : logs) sum += std::exp(each - highest);
    for (double& each : logs) each -= highest + std::log(sum);
}

}  // namespace

ColourFeatures colour_features(const cv::Mat& image, const Circle& circle, ChannelOrder order) {
    std::array<std::array<float, sample_count>, measure_count> values{};
    int count = 0;
    const auto add = [&](cv::Point2d at) {
        const auto measures =
            measures_of(pixel_at(image, static_cast<int>(at.x), static_cast<int>(at.y), order));
        for (std::size_t m = 0; m < measure_count; ++m) values.at(m).at(count) = measures.at(m);
        ++count;
    };
    for (const cv::Point2d& point : sample_points()) {
        const cv::Point2d at = cv::Point2d(circle.x, circle.y) + sampled_radius * circle.radius * point;
        if (at.inside(cv::Rect2d(0, 0, image.cols, image.rows))) add(at);
    }
    if (count == 0)
        add({std::clamp(circle.x, 0.0, image.cols - 1.0), std::clamp(circle.y, 0.0, image.rows - 1.0)});

    constexpr std::size_t logarithmic_measures = 3;
    ColourFeatures features{};
    for (std::size_t m = 0; m < measure_count; ++m) {
        std::sort(values.at(m).begin(), values.at(m).begin() + count);
        for (std::size_t r = 0; r < ranks.size(); ++r) {
            const double value = values.at(m).at((count - 1) * ranks.at(r) / 100);
            features.at(m * ranks.size() + r) = m < logarithmic_measures ? std::log(value) : value;
        }
    }
    return features;
}

std::vector<double> colour_log_probabilities(const ColourWeights& weights, const ColourFeatures& features) {
    std::vector<double> logits;
    logits.reserve(weights.size());
    for (const auto& row : weights)
        logits.push_back(std::inner_product(features.begin(), features.end(), row.begin(), row.back()));
    normalise_logarithms(logits);
    return logits;
}

double lowest_before_vote(double threshold, int classes) {
    return threshold / (threshold + classes * (1 - threshold));
}

void vote_by_colour(const ColourWeights& weights, const cv::Mat& image, ChannelOrder order,
                    std::vector<Detection>& found) {
    // The network has seen the same colours, so the two are not independent, and it is the less sure judge.
    constexpr double network_share = 0.5;
    constexpr double least_doubt = 1e-9;
    for (Detection& each : found) {
        std::vector<double> votes =
            colour_log_probabilities(weights, colour_features(image, each.circle, order));
        double object_odds = 0;
        for (std::size_t c = 0; c < votes.size(); ++c) {
            const double score = std::clamp(each.class_scores.at(c), least_doubt, 1 - least_doubt);
            object_odds += score / (1 - score);
            votes[c] += network_share * std::log(score / (1 - score));
        }
        normalise_logarithms(votes);
        Detection voted = classified(votes, std::log(object_odds) + std::ranges::max(votes));
        each.score = voted.score;
        each.class_id = voted.class_id;
        each.class_scores = std::move(voted.class_scores);
    }
    std::ranges::stable_sort(found, std::greater{}, &Detection::score);
}

}  // namespace circledet
