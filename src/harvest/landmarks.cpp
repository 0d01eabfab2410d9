#include "harvest/landmarks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "harvest/view.hpp"

namespace circledet {
namespace {

constexpr double thumbnail_side = 208;  ///< Of a square with its area.
constexpr int region = 14;              ///< Each square of this side gives one landmark, so that they spread.
constexpr int border = 6;
constexpr float noise = 0.5;  ///< In grey levels, after blurring.

/// Each pixel is the mean of four samples of green, which is in one place in either channel order.
cv::Mat1f shrunk(const cv::Mat& frame) {
    const double scale = std::min(1.0, thumbnail_side / std::sqrt(static_cast<double>(frame.total())));
    cv::Mat1f small(std::max(1, cvRound(frame.rows * scale)), std::max(1, cvRound(frame.cols * scale)));
    const auto place = [](int i, int from, int to) { return static_cast<int>((i + 0.5) * from / (2 * to)); };
    std::vector<int> offsets(2 * static_cast<std::size_t>(small.cols));
    for (int i = 0; i < 2 * small.cols; ++i)
        offsets[i] = place(i, frame.cols, small.cols) * frame.channels() + (frame.channels() > 1 ? 1 : 0);
    for (int y = 0; y < small.rows; ++y) {
        const auto* upper = frame.ptr<std::uint8_t>(place(2 * y, frame.rows, small.rows));
        const auto* lower = frame.ptr<std::uint8_t>(place(2 * y + 1, frame.rows, small.rows));
        float* out = small[y];
        for (int x = 0; x < small.cols; ++x) {
            const int left = offsets[2 * x];
            const int right = offsets[2 * x + 1];
            out[x] = static_cast<float>(upper[left] + upper[right] + lower[left] + lower[right]) / 4;
        }
    }
    return small;
}

/// A binomial filter of five taps. OpenCV's own would wake its threads for this little work.
cv::Mat1f blurred(const cv::Mat1f& image) {
    cv::Mat1f result(image.size());
    const int width = image.cols;
    std::vector<float> line(width + 4);
    for (int y = 0; y < image.rows; ++y) {
        const auto row = [&](int step) { return image[std::clamp(y + step, 0, image.rows - 1)]; };
        const std::array rows{row(-2), row(-1), row(0), row(1), row(2)};
        for (int x = 0; x < width; ++x)
            line[x + 2] = rows[0][x] + rows[4][x] + 4 * (rows[1][x] + rows[3][x]) + 6 * rows[2][x];
        line[0] = line[1] = line[2];
        line[width + 3] = line[width + 2] = line[width + 1];
        float* out = result[y];
        for (int x = 0; x < width; ++x)
            out[x] = (line[x] + line[x + 4] + 4 * (line[x + 1] + line[x + 3]) + 6 * line[x + 2]) / 256;
    }
    return result;
}

/// The size of the Hessian's determinant, which is zero along an edge, where no shift can be told.
cv::Mat1f distinctness(const cv::Mat1f& image) {
    cv::Mat1f result(image.size(), 0.0F);
    const int width = image.cols;
    for (int y = 2; y < image.rows - 2; ++y) {
        const std::array rows{image[y - 2], image[y - 1], image[y], image[y + 1], image[y + 2]};
        float* out = result[y];
        for (int x = 2; x < width - 2; ++x) {
            const float xx = rows[2][x - 2] + rows[2][x + 2] - 2 * rows[2][x];
            const float yy = rows[0][x] + rows[4][x] - 2 * rows[2][x];
            const float xy = rows[1][x - 1] + rows[3][x + 1] - rows[1][x + 1] - rows[3][x - 1];
            out[x] = std::abs(xx * yy - xy * xy);
        }
    }
    return result;
}

/// The highest peak in an area; x is below zero if there is none.
cv::Point peak_in(const cv::Mat1f& map, const cv::Rect& area) {
    cv::Point best(-1, -1);
    float highest = 4 * noise * noise;
    for (int y = area.y; y < area.br().y; ++y) {
        const float* row = map[y];
        for (int x = area.x; x < area.br().x; ++x) {
            if (row[x] <= highest) continue;
            if (row[x] <= std::max({row[x - 1], row[x + 1], map(y - 1, x), map(y + 1, x)})) continue;
            highest = row[x];
            best = {x, y};
        }
    }
    return best;
}

/// Where a parabola through three values peaks, from the middle one.
double peak_offset(float before, float at, float after) {
    return (after - before) / (2 * ((at - before) + (at - after)));
}

/// The flows that at least two others nearby agree with.
std::vector<Flow> vouched_for(const std::vector<Flow>& flows, const cv::Matx22d& warp) {
    constexpr double reach = 0.25;
    std::vector<Flow> kept;
    for (const Flow& flow : flows) {
        int agreeing = 0;
        for (const Flow& other : flows) {
            const cv::Vec2d apart = other.from - flow.from;
            if (&other == &flow || apart.dot(apart) > reach * reach) continue;
            const cv::Vec2d error = other.to - flow.to - warp * apart;
            agreeing += error.dot(error) < square(0.008) + square(0.17) * apart.dot(apart) ? 1 : 0;
            if (agreeing == 2) break;
        }
        if (agreeing == 2) kept.push_back(flow);
    }
    return kept;
}

}  // namespace

Landmarks::Landmarks(const cv::Mat& frame) : thumbnail_(blurred(shrunk(frame))) {
    const cv::Mat1f map = distinctness(thumbnail_);
    const View view(frame.size());
    const cv::Rect inner(border, border, map.cols - 2 * border, map.rows - 2 * border);
    for (int top = inner.y; top < inner.br().y; top += region) {
        for (int left = inner.x; left < inner.br().x; left += region) {
            const auto [x, y] = peak_in(map, cv::Rect(left, top, region, region) & inner);
            if (x < 0) continue;
            cells_.emplace_back(x, y);
            places_.push_back(centre_of(view.from_pixels(
                {(x + 0.5 + peak_offset(map(y, x - 1), map(y, x), map(y, x + 1))) * frame.cols / map.cols,
                 (y + 0.5 + peak_offset(map(y - 1, x), map(y, x), map(y + 1, x))) * frame.rows / map.rows})));
        }
    }
    patches_ = patches(cv::Matx22f::eye());
}

std::vector<Patch> Landmarks::patches(const cv::Matx22f& warp) const {
    std::array<cv::Point, Patch::size> steps;
    for (int i = 0; auto& step : steps) {
        const cv::Vec2f to =
            warp * cv::Vec2f(cv::Vec2i(i % Patch::side, i / Patch::side) * 2 - cv::Vec2i(7, 7));
        step = {cvRound(to[0]), cvRound(to[1])};
        ++i;
    }
    const cv::Rect all({}, thumbnail_.size());
    std::vector<Patch> result;
    result.reserve(cells_.size());
    for (const cv::Point& cell : cells_) {
        Patch::Samples samples{};
        for (std::size_t i = 0; i < Patch::size; ++i)
            samples[i] = all.contains(cell + steps[i]) ? thumbnail_(cell + steps[i]) : -1;
        result.emplace_back(samples, noise);
    }
    return result;
}

/// Pairs those that are each other's best, and clearly better than the next.
std::vector<Flow> Landmarks::match(const Landmarks& earlier, const std::vector<Patch>& own) const {
    struct Choice {
        std::size_t index = 0;
        float best = -1;
        float second = -1;

        void offer(std::size_t other, float correlation) {
            if (correlation <= second) return;
            second = std::min(best, correlation);
            if (correlation > best) index = other;
            best = std::max(best, correlation);
        }
        [[nodiscard]] bool is_clear() const { return 1 - best < 0.85F * (1 - second); }
    };
    constexpr float least = 0.55F;
    std::vector<Choice> forward(earlier.patches_.size());
    std::vector<Choice> back(own.size());
    for (std::size_t i = 0; i < forward.size(); ++i) {
        for (std::size_t j = 0; j < own.size(); ++j) {
            const float correlation = earlier.patches_[i].correlation(own[j]);
            if (correlation < least) continue;
            forward[i].offer(j, correlation);
            back[j].offer(i, correlation);
        }
    }
    std::vector<Flow> flows;
    for (std::size_t i = 0; i < forward.size(); ++i) {
        const Choice& choice = forward[i];
        if (choice.best >= least && choice.is_clear() && back[choice.index].index == i)
            flows.push_back({earlier.places_[i], places_[choice.index]});
    }
    return flows;
}

std::vector<Flow> Landmarks::flow_from(const Landmarks& earlier) const {
    return vouched_for(match(earlier, patches_), cv::Matx22d::eye());
}

std::vector<Flow> Landmarks::flow_after_a_jolt(const Landmarks& earlier) const {
    std::vector<Flow> best;
    for (const auto& [angle, zoom] : {std::pair{0.33F, 1.0F}, {-0.33F, 1.0F}, {0.0F, 1.3F}, {0.0F, 0.77F}}) {
        const cv::Matx22f warp =
            zoom * cv::Matx22f(std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle));
        std::vector<Flow> flows = vouched_for(match(earlier, patches(warp)), warp);
        if (flows.size() > best.size()) best = std::move(flows);
    }
    return best;
}

}  // namespace circledet
