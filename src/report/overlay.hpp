#pragma once

#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"

// Drawing on 8-bit BGR images. Text must be ASCII: see class_captions().

namespace circledet {

/// A circle to draw, in the image's pixels.
struct Mark {
    Circle circle;
    cv::Scalar colour;
    std::string caption;
    std::string detail;  ///< Follows the caption, if there is room for it.
    bool faint = false;
};

struct Legend {
    struct Line {
        std::string text;
        std::optional<cv::Scalar> ring;
    };
    std::vector<Line> lines;
    bool fixed = false;  ///< At the top left, as in a video. Otherwise in the corner where it hides least.
};

/// Captions go where they hide no fruit and no other caption. Earlier marks choose first.
void draw_marks(cv::Mat& image, const std::vector<Mark>& marks, const Legend& legend = {});

/// The image with a CV_32F map of scores laid over it in colour (TomatoDet, Figure 10).
cv::Mat with_heatmap(const cv::Mat& image, const cv::Mat& heatmap);

}  // namespace circledet
