#pragma once

#include <opencv2/core/mat.hpp>

#include "circledet/pipeline.hpp"

namespace circledet {

/// Draws the findings on their image, which may be a reduced copy.
void annotate(cv::Mat& image, const ImageResult& result, bool name_classes);

}  // namespace circledet
