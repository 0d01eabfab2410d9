#include "detect/scales.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/statistics.hpp"
#include "detect/network_input.hpp"
#include "model/model_info.hpp"

namespace circledet {
namespace {

// Work is counted in frames of 512 × 512.
constexpr double frame_area = 512 * 512;
constexpr double budget = 16.5;
/// Sizes that halve add a third to the finest, so this fills the budget.
constexpr double finest_frames = 12;

/// An object that fills the image is seen clearly by about this size.
constexpr int coarsest_size = 112;

/// Objects. Enlarging is dear, and a speck or two are found in any foliage.
constexpr std::size_t least_to_enlarge = 3;

int longer_side(cv::Size image) {
    return std::max(image.width, image.height);
}

/// In a strip that is longer still, padding would take more work than the image.
constexpr int longest_size = 16384;

double frames_at(cv::Size image, int size) {
    return cv::Size2d(scaled_size(image, size)).area() / frame_area;
}

int size_costing(cv::Size image, double frames) {
    const double size = longer_side(image) * std::sqrt(frames * frame_area / cv::Size2d(image).area());
    return static_cast<int>(std::min<double>(size, longest_size));
}

/// The image's own size, halved until it fits, if that about fills the budget: halving keeps an image
/// sharper than other scaling does, and a JPEG decodes faster so.
int finest_size(cv::Size image) {
    constexpr double most_frames = 15.5;
    constexpr double least_frames = 8.5;
    int size = longer_side(image);
    while (size > longest_size || frames_at(image, size) > most_frames) size /= 2;
    if (size == longer_side(image) || frames_at(image, size) >= least_frames) return size;
    return size_costing(image, finest_frames);
}

void add_coarser(std::vector<int>& sizes, double from, double step) {
    for (int i = 1;; ++i) {
        const auto size = static_cast<int>(from / std::pow(step, i) + 1e-6);
        if (size < coarsest_size) return;
        sizes.push_back(size);
    }
}

}  // namespace

std::vector<int> planned_sizes(cv::Size image, int working_size) {
    if (longer_side(image) <= working_size + working_size / 8) return {working_size};
    // An object that the working size barely sees gains from a second view, even an enlarged one.
    const int least =
        std::min(cvCeil(working_size * std::numbers::sqrt2), size_costing(image, finest_frames));
    const int finest = std::max(finest_size(image), least);
    const auto fits = [&](double step) {
        return frames_at(image, finest) / (1 - 1 / (step * step)) <= budget;
    };
    // The closer the sizes, the more of them see each object. The widest step still shows each one clearly.
    double step = std::numbers::sqrt2;
    if (!fits(step)) step = fits(2) ? 2 : largest_clear / smallest_clear;
    std::vector sizes{finest};
    add_coarser(sizes, finest, step);
    return sizes;
}

std::vector<int> further_sizes(cv::Size image, const std::vector<int>& searched,
                               const std::vector<Detection>& found, double threshold) {
    std::vector<double> diameters;
    for (const Detection& each : found) {
        if (each.score >= evidence_share * threshold)
            diameters.push_back(2 * each.circle.radius / longer_side(image));
    }
    if (diameters.empty()) return {};
    const auto [coarsest, finest] = std::ranges::minmax(searched);
    std::vector<int> sizes;

    // An image that took one pass keeps its speed unless most of its objects are close to being lost. In
    // another, a quarter of small ones is enough, since those that were found are the larger ones.
    constexpr double nearly_lost = 20;
    double enlarge = 1;
    if (searched.size() > 1 && quantile(diameters, 0.25) * finest < smallest_clear) enlarge = 1.25;
    if (quantile(diameters, 0.5) * finest < nearly_lost) enlarge = 2;
    if (enlarge > 1 && diameters.size() >= least_to_enlarge) {
        double left = budget;
        for (const int size : searched) left -= frames_at(image, size);
        const int affordable = size_costing(image, std::max(left, 0.0));
        const int size = std::min({cvRound(finest * enlarge), affordable, 3 * longer_side(image)});
        if (size >= finest + finest / 5) sizes.push_back(size);
    }

    constexpr double too_large = 256;
    if (std::ranges::max(diameters) * coarsest > too_large) add_coarser(sizes, coarsest, 2);
    return sizes;
}

bool too_large_to_enlarge(cv::Size image, int size) {
    // The planned sizes take twice the finest, and the least enlargement 1.44 times.
    return frames_at(image, size) * (2 + 1.44) > budget;
}

int size_for_objects(cv::Size image, int working_size, const std::vector<double>& diameters) {
    if (diameters.empty()) return working_size;
    // Small objects are lost sooner than large ones, so they have the last word.
    const double for_small = smallest_clear / quantile(diameters, 0.25);
    const double for_large = largest_seen / 2 / quantile(diameters, 0.75);
    const double wanted = std::max(for_small, std::min<double>(for_large, working_size));

    constexpr double most_frames = 8;         // Full HD. One pass takes memory in proportion.
    constexpr double most_enlargement = 1.5;  // Beyond it, false alarms grow faster than finds.
    const int enlarged =
        cvRound(longer_side(image) * (diameters.size() >= least_to_enlarge ? most_enlargement : 1));
    const int most = std::min({size_costing(image, most_frames), enlarged, max_working_size});
    return static_cast<int>(std::clamp<double>(
        std::ceil(wanted / 32) * 32, std::min(coarsest_size, working_size), std::max(most, working_size)));
}

bool may_miss_small_objects(cv::Size image, int size, const std::vector<Detection>& found) {
    const double scale = static_cast<double>(size) / longer_side(image);
    const auto small = [&](const Detection& each) { return 2 * each.circle.radius * scale < smallest_clear; };
    return scale < 0.75 && (found.empty() || std::ranges::any_of(found, small));
}

}  // namespace circledet
