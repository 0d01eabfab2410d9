#pragma once

#include <cstddef>

#include <opencv2/core/utility.hpp>

namespace circledet {

/// Calls `body(i)` for each i below `count` on OpenCV's threads, whose number cv::setNumThreads limits.
/// The first exception comes out here.
template <class Body>
void for_each_index(std::size_t count, const Body& body) {
    cv::parallel_for_(cv::Range(0, static_cast<int>(count)), [&](const cv::Range& range) {
        for (int i = range.start; i < range.end; ++i) body(static_cast<std::size_t>(i));
    });
}

}  // namespace circledet
