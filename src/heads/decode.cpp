#include "heads/decode.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <opencv2/core.hpp>

namespace circledet {
namespace {

/// One class's logits, without the cells of the padding.
cv::Mat class_logits(const cv::Mat& maps, const ModelInfo& info, cv::Size size, int class_id) {
    const int stride = info.encoding.stride;
    const int plane_rows = maps.rows / info.encoding.channels(info.class_count());
    const cv::Size cells((size.width + stride - 1) / stride, (size.height + stride - 1) / stride);
    return maps(cv::Rect({0, class_id * plane_rows}, cells));
}

bool is_peak(const cv::Mat& logits, int row, int column) {
    const float value = logits.at<float>(row, column);
    for (int y = std::max(row - 1, 0); y <= std::min(row + 1, logits.rows - 1); ++y) {
        for (int x = std::max(column - 1, 0); x <= std::min(column + 1, logits.cols - 1); ++x) {
            if (logits.at<float>(y, x) > value) return false;
        }
    }
    return true;
}

/// Most rows hold nothing. This loop has no branch, so that compilers vectorise it.
bool reaches(const float* values, int count, float floor) {
    int hits = 0;
    for (int i = 0; i < count; ++i) hits += static_cast<int>(values[i] >= floor);
    return hits > 0;
}

/// The class with the highest logits over the middle of an object. The peak alone is the cell where one class
/// happens to be surest, and so is more often wrong.
int vote_class(const cv::Mat& maps, const ModelInfo& info, cv::Size size, cv::Point peak, double radius) {
    const int reach = cvFloor(std::min(2.0, 0.4 * radius / info.encoding.stride));
    const cv::Rect middle(peak.x - reach, peak.y - reach, 2 * reach + 1, 2 * reach + 1);
    return std::ranges::max(std::views::iota(0, info.class_count()), {}, [&](int c) {
        const cv::Mat logits = class_logits(maps, info, size, c);
        return cv::sum(logits(middle & cv::Rect({}, logits.size())))[0];
    });
}

Detection read_cell(const cv::Mat& maps, const ModelInfo& info, cv::Size size, int row, int column) {
    const Encoding& encoding = info.encoding;
    const int classes = info.class_count();
    const int plane_rows = maps.rows / encoding.channels(classes);
    const auto at = [&](int channel) -> double { return maps.at<float>(channel * plane_rows + row, column); };
    const auto length = [&](int i) {
        const double value = at(classes + 2 + i);
        return encoding.stride * (encoding.relative ? std::exp(std::min(value, 8.0)) : value);
    };

    int best = 0;
    for (int c = 1; c < classes; ++c) best = at(c) > at(best) ? c : best;

    const double radius = encoding.box ? (length(0) + length(1)) / 4 : length(encoding.relative ? 0 : best);
    const double origin = encoding.relative ? 0.5 : 0;
    const double unit = encoding.relative ? radius : encoding.stride;
    Circle circle{(column + origin) * encoding.stride + at(classes) * unit,
                  (row + origin) * encoding.stride + at(classes + 1) * unit, radius};
    if (encoding.box) {
        const Box frame{0, 0, static_cast<double>(size.width), static_cast<double>(size.height)};
        const Box box{circle.x - length(0) / 2, circle.y - length(1) / 2, circle.x + length(0) / 2,
                      circle.y + length(1) / 2};
        circle = circle_from_box(intersection(box, frame), frame, encoding.stride);
    }
    // Only dense targets teach the class to the cells around a peak.
    const bool votes = encoding.relative && classes > 1;
    return {circle, 1 / (1 + std::exp(-at(best))),
            votes ? vote_class(maps, info, size, {column, row}, radius) : best};
}

}  // namespace

cv::Mat best_logits(const cv::Mat& maps, const ModelInfo& info, cv::Size size, cv::Mat& scratch) {
    const auto plane = [&](int c) { return class_logits(maps, info, size, c); };
    if (info.class_count() == 1) return plane(0);
    plane(0).copyTo(scratch);
    for (int c = 1; c < info.class_count(); ++c) cv::max(scratch, plane(c), scratch);
    return scratch;
}

std::vector<Detection> decode(const cv::Mat& maps, const ModelInfo& info, cv::Size size, double threshold,
                              cv::Mat& scratch) {
    const cv::Mat logits = best_logits(maps, info, size, scratch);
    // A little under the threshold's logit; the score itself decides.
    const auto floor = static_cast<float>(std::log(threshold / (1 - threshold)) - 1e-3);
    std::vector<Detection> found;
    for (int row = 0; row < logits.rows; ++row) {
        const auto* values = logits.ptr<float>(row);
        if (!reaches(values, logits.cols, floor)) continue;
        for (int column = 0; column < logits.cols; ++column) {
            if (values[column] < floor || !is_peak(logits, row, column)) continue;
            const Detection detection = read_cell(maps, info, size, row, column);
            const auto& [x, y, radius] = detection.circle;
            if (detection.score >= threshold && radius > 0 && std::isfinite(x + y + radius)) {
                found.push_back(detection);
            }
        }
    }
    return found;
}

}  // namespace circledet
