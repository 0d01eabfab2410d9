#pragma once

#include <opencv2/core/mat.hpp>

namespace circledet {

/// What takes stored pixels to shown ones, in this order.
struct Turn {
    bool transpose = false;
    bool mirror_x = false;
    bool mirror_y = false;

    bool operator==(const Turn&) const = default;
};

/// For an EXIF orientation, 1 to 8, and back.
Turn turn_of(int orientation);
int exif_orientation(Turn turn);

/// A stored image as it is shown. With orientation 1 it is not copied.
cv::Mat turned(const cv::Mat& stored, int orientation);

}  // namespace circledet
