#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"
#include "model/model_info.hpp"

namespace circledet {

/// The logit of the likeliest class in each cell that shows part of an image of `size` input pixels.
/// `maps` holds the output planes one below the other. The result may share its memory or that of `scratch`.
cv::Mat best_logits(const cv::Mat& maps, const ModelInfo& info, cv::Size size, cv::Mat& scratch);

/// One detection for each cell that is no lower than its eight neighbours and scores at least `threshold`
/// (TomatoDet, Eq. 4 and 5), in input pixels and not yet suppressed.
std::vector<Detection> decode(const cv::Mat& maps, const ModelInfo& info, cv::Size size, double threshold,
                              cv::Mat& scratch);

}  // namespace circledet
