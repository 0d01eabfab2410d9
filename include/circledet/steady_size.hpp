#pragma once

#include <vector>

#include "circledet/detector.hpp"

namespace circledet {

/// Settles a video or a camera on one size, so that each frame costs a single pass:
///
///     SteadySize steady(detector);
///     while (camera.read(frame)) use(detector.detect(frame, steady.options_for(frame)));
///
/// Until it has seen enough objects, it searches every 30th frame at all scales, starting with the first.
/// Make a new one when the camera's distance changes for good. One thread may use it at a time.
class CIRCLEDET_API SteadySize {
public:
    /// Options with a `size` or with `tile` stay as they are, as do those for a model of one size.
    explicit SteadySize(Detector detector, const DetectOptions& options = {});

    /// The options with the best size so far. Call it once for each frame, in order.
    [[nodiscard]] DetectOptions options_for(const cv::Mat& frame);

    /// Whether the size is final. From then on options_for() costs nothing.
    [[nodiscard]] bool settled() const { return settled_; }

private:
    Detector detector_;
    DetectOptions options_;
    bool settled_;
    int frames_to_next_look_ = 0;
    std::vector<double> diameters_;  ///< Of the objects seen so far, in shares of the longer side.
};

}  // namespace circledet
