#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "base/random.hpp"
#include "circledet/dataset.hpp"
#include "heads/head_types.hpp"
#include "train/config/config.hpp"

namespace circledet {

/// Fills `canvas`, a part of a crop that starts at `origin`, with a random view of a photo. One affine map
/// moves the pixels and the labels alike. Returns the labels in the crop's coordinates.
std::vector<CropObject> paint_view(const cv::Mat& image, const std::vector<Label>& labels,
                                   const AugmentConfig& config, Random& random, cv::Mat canvas,
                                   cv::Point origin);

}  // namespace circledet
