#pragma once

#include <vector>

#include "circledet/detector.hpp"
#include "geometry/placement.hpp"
#include "io/image.hpp"

// Evaluation and the pipeline both search photos in this way, so a model is scored on what it would report.

namespace circledet {

/// The detections, like the options, are in the pixels of the photo at its full size.
inline std::vector<Detection> detect_in(const ReducedImage& image, const Detector& detector,
                                        DetectOptions options) {
    const cv::Point2d scale = image.scale();
    options.min_radius /= scale.x;
    std::vector<Detection> found = detector.detect(image.pixels, options);
    for (Detection& each : found) Placement{scale.x, scale.y, scale.x}.apply(each);
    return found;
}

}  // namespace circledet
