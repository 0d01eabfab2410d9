#pragma once

#include <opencv2/core/mat.hpp>

namespace circledet {

/// The mean of each whole block of an 8-bit image: what cv::resize gives with INTER_AREA, several times as
/// fast.
void block_means(const cv::Mat& image, cv::Size block, cv::Mat& means);

}  // namespace circledet
