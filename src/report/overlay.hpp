#pragma once

#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"

namespace circledet {

/// A circle to draw, in the image's pixels.
struct Mark {
    Circle circle;
    int colour = 0;  ///< An index into a palette that shows well on foliage.
    std::string caption;
};

/// A class's name in what the font can draw, which is ASCII: without its accents or, if that is not enough,
/// as its number.
std::string class_caption(const std::string& name, int class_id);

/// On an 8-bit BGR image.
void draw_marks(cv::Mat& image, const std::vector<Mark>& marks);

/// The image with a CV_32F map of scores laid over it in colour (TomatoDet, Figure 10).
cv::Mat with_heatmap(const cv::Mat& image, const cv::Mat& heatmap);

}  // namespace circledet
