#pragma once

#include <optional>
#include <vector>

#include "circledet/steady_size.hpp"
#include "circledet/tracker.hpp"

namespace circledet {

struct StreamOptions {
    DetectOptions detect;
    bool track = true;
    std::optional<double> max_depth_mm;  ///< Fruit beyond this is left out; fruit of unknown depth stays.
};

/// All that circledet-detect does with the frames of one camera: it settles on a size, detects, locates and
/// tracks. One thread may use it at a time.
///
///     FruitStream stream(detector);
///     while (camera.read(frame)) use(stream.update(frame, seconds), stream.tracker().counts());
class CIRCLEDET_API FruitStream {
public:
    explicit FruitStream(Detector detector, const StreamOptions& options = {});

    /// Takes the next frame. `time` is as for Tracker::update(). A frame whose depth is missing or was
    /// refused goes without: its findings have no sphere, and the records keep theirs.
    std::vector<Finding> update(const cv::Mat& frame, std::optional<double> time = {},
                                const DepthImage* depth = nullptr);

    /// Has the counts and the records. Without StreamOptions::track they stay empty.
    [[nodiscard]] const Tracker& tracker() const { return tracker_; }

private:
    Detector detector_;
    StreamOptions options_;
    SteadySize steady_;
    Tracker tracker_;
};

}  // namespace circledet
