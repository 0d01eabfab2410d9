#pragma once

#include <opencv2/core/mat.hpp>

namespace circledet {

/// About how many pixels long a frame's motion blur is, from how much wider its edges are in one direction
/// than across it. A frame that is merely soft, or out of focus, has none.
double measure_smear(const cv::Mat& frame);

/// What a fruit would have scored in a sharp frame. Lengths are in the frame's pixels.
double score_if_sharp(double score, double diameter, double smear);

}  // namespace circledet
