#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/dataset.hpp"
#include "dataset/tools/tile.hpp"

namespace circledet {

/// A circle to draw, in the image's pixels.
struct Mark {
    Circle circle;
    int colour = 0;  ///< An index into a palette that shows well on foliage.
    std::string caption;
};

void draw_marks(cv::Mat& image, const std::vector<Mark>& marks);

/// The image with a CV_32F map of scores laid over it in colour (TomatoDet, Figure 10).
cv::Mat with_heatmap(const cv::Mat& image, const cv::Mat& heatmap);

/// Saves each photo with its labels drawn on it, into a new folder.
WriteSummary draw_dataset(const Dataset& dataset, const std::filesystem::path& folder);

}  // namespace circledet
