#pragma once

#include <span>

#include <opencv2/core/mat.hpp>

#include "circledet/detector.hpp"

namespace circledet {

/// Sets `ripeness` and `stage` of each fruit, as Detector::detect() does; this is for circles from elsewhere.
/// Give the whole 8-bit image, since the light is judged from it. Both are left unset for a fruit whose
/// colour cannot be seen, as in a grey image. Where circles overlap, the skin is taken to be the surer one's.
CIRCLEDET_API void measure_ripeness(const cv::Mat& image, std::span<Detection> fruit,
                                    const StageCuts& cuts = {}, ChannelOrder order = ChannelOrder::bgr);

}  // namespace circledet
