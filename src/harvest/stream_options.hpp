#pragma once

#include "circledet/fruit_stream.hpp"

// FruitStream and the pipeline, which searches several frames at once, both take their settings from here.

namespace circledet {

inline TrackOptions track_options(const Detector& detector, const StreamOptions& options) {
    return {.threshold = options.detect.threshold.value_or(detector.threshold()),
            .max_depth_mm = options.max_depth_mm};
}

inline DetectOptions detect_options(const Detector& detector, const StreamOptions& options) {
    DetectOptions detect = options.detect;
    if (options.track) detect.threshold = track_options(detector, options).weak_threshold();
    return detect;
}

}  // namespace circledet
