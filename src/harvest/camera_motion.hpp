#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// Measures how the picture shifts from one frame to the next, by phase correlation.
class CameraMotion {
public:
    /// Candidate shifts since the last frame, in its pixels: that of the whole picture, then those of its
    /// halves, since something that passes in front may rule the whole. None for the first frame, or a blank
    /// one.
    std::vector<cv::Point2d> shifts(const cv::Mat& frame);

private:
    cv::Mat previous_;
};

}  // namespace circledet
