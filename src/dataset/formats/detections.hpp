#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/geometry.hpp"

namespace circledet {

/// A detection as a file gives it.
struct RawDetection {
    std::optional<Circle> circle;  ///< It has a circle, a box or both.
    std::optional<Box> box;
    double score = 0;
    std::string name;  ///< Its class: a name, or in COCO results a number.
    std::vector<std::pair<std::string, double>> class_scores;
};

struct RawDetections {
    std::string image;     ///< A path or a stem; empty if there is only a number.
    std::string image_id;  ///< COCO's image_id, if it is a number.
    cv::Size2d stated;
    std::vector<RawDetection> detections;
};

struct DetectionFile {
    /// COCO results number their classes, and do not mention a photo in which nothing was found.
    bool coco = false;
    std::vector<RawDetections> photos;
};

/// Reads JSON Lines of circles or boxes, or COCO results. Throws an Error that names the line.
DetectionFile read_detections(const std::filesystem::path& file);

}  // namespace circledet
