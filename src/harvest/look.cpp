#include "harvest/look.hpp"

#include <algorithm>
#include <cstdint>

#include "base/statistics.hpp"

namespace circledet {
namespace {

/// The mean colours of a grid of cells over a square. Cells outside the frame are below zero.
std::array<cv::Vec3f, Patch::size> cells_around(const cv::Mat& frame, const Circle& circle, double radii) {
    constexpr int samples = 3;  // Along each side of a cell.
    constexpr int across = samples * Patch::side;
    const auto places = [&](double centre, int size) {
        std::array<int, across> result{};
        for (int i = 0; i < across; ++i) {
            const double at = centre + ((2.0 * i + 1) / across - 1) * radii * circle.radius;
            result[i] = at >= 0 && at < size ? static_cast<int>(at) : -1;
        }
        return result;
    };
    const auto xs = places(circle.x, frame.cols);
    const auto ys = places(circle.y, frame.rows);
    const int channels = frame.channels();
    const int next = channels > 1 ? 1 : 0;
    std::array<cv::Vec3f, Patch::size> cells;
    for (int cell = 0; cv::Vec3f& colour : cells) {
        const int left = cell % Patch::side * samples;
        const int top = cell++ / Patch::side * samples;
        colour = cv::Vec3f::all(-1);
        if (std::min({xs[left], xs[left + samples - 1], ys[top], ys[top + samples - 1]}) < 0) continue;
        cv::Vec3i sum;
        for (int y = top; y < top + samples; ++y) {
            for (int x = left; x < left + samples; ++x) {
                const std::uint8_t* pixel = frame.ptr<std::uint8_t>(ys[y]) + xs[x] * channels;
                sum += cv::Vec3i(pixel[0], pixel[next], pixel[2 * next]);
            }
        }
        colour = cv::Vec3f(sum) / (samples * samples);
    }
    return cells;
}

/// The root keeps a glint, or a gap to the sky, from ruling the patch.
Patch brightness(const std::array<cv::Vec3f, Patch::size>& cells) {
    Patch::Samples samples{};
    std::ranges::transform(cells, samples.begin(), [](const cv::Vec3f& c) {
        return c[0] < 0 ? -1 : std::sqrt(c[0] + 2 * c[1] + c[2]);
    });
    return {samples, 0.2F};
}

Patch greenness(const std::array<cv::Vec3f, Patch::size>& cells) {
    Patch::Samples samples{};
    std::ranges::transform(cells, samples.begin(), [](const cv::Vec3f& c) {
        return c[0] < 0 ? -1 : (c[1] + 4) / (c[0] + c[1] + c[2] + 12);
    });
    return {samples, 0.005F};
}

}  // namespace

Look::Look(const cv::Mat& frame, const Circle& circle) {
    const auto around = cells_around(frame, circle, 2.4);
    completeness_ =
        ratio(std::ranges::count_if(around, [](const cv::Vec3f& c) { return c[0] >= 0; }), around.size());
    surroundings_ = brightness(around);
    surrounding_colour_ = greenness(around);
    const auto skin = cells_around(frame, circle, 1);
    skin_ = brightness(skin);
    skin_colour_ = greenness(skin);
    cv::Vec3f sum = cv::Vec3f::all(1);
    for (int y = 1; y < Patch::side - 1; ++y) {
        for (int x = 1; x < Patch::side - 1; ++x) {
            if (const cv::Vec3f& cell = skin[y * Patch::side + x]; cell[0] >= 0) sum += cell;
        }
    }
    colour_ = cv::Vec2f(sum[0], sum[2]) / (sum[0] + sum[1] + sum[2]);
}

double Look::likeness(const Look& other) const {
    const cv::Vec2f apart = colour_ - other.colour_;
    // After a logistic fit to a robot's frames of a greenhouse. Colour has less than its fitted weight, since
    // the white balance of other cameras drifts.
    return 3 * skin_.correlation(other.skin_) + 3 * skin_colour_.correlation(other.skin_colour_) +
           1.5 * surroundings_.correlation(other.surroundings_) +
           3.5 * surrounding_colour_.correlation(other.surrounding_colour_) -
           std::min(5.0F, 35 * (std::abs(apart[0]) + std::abs(apart[1]))) - 2.5;
}

}  // namespace circledet
