#pragma once

#include <vector>

#include <opencv2/core.hpp>

#include "heads/head.hpp"

namespace circledet {

/// The score of the likeliest class at each place of an image of `size` input pixels, as CV_32F.
inline cv::Mat score_map(const Head& head, const std::vector<Tensor>& outputs, cv::Size size) {
    const Tensor logits = best_logits(head, outputs, {size.width, size.height});
    cv::Mat odds;
    cv::exp(-cv::Mat(logits.values).reshape(1, static_cast<int>(logits.shape[0])), odds);
    return 1 / (1 + odds);
}

}  // namespace circledet
