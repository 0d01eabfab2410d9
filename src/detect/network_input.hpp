#pragma once

#include <opencv2/core/mat.hpp>

#include "circledet/detector.hpp"
#include "runtime/runtime.hpp"

namespace circledet {

/// Throws Error unless the image is 8-bit, with 1, 3 or 4 channels.
void check_image(const cv::Mat& image);

/// `image` scaled so that its longer side is `longer_side`. Neither side falls below one pixel.
cv::Size scaled_size(cv::Size image, int longer_side);

/// `image` at half its size, less an odd last row or column. Works on the calling thread alone.
cv::Mat halved(const cv::Mat& image);

/// An image as a network takes it. Filling one again reuses its memory.
class NetworkInput {
public:
    /// Scales `image` to `size`, to be padded to a multiple of `multiple`.
    /// Works on the calling thread alone.
    void fill(const cv::Mat& image, ChannelOrder order, cv::Size size, int multiple);

    /// May share the memory of the image that it was filled from.
    [[nodiscard]] const NetworkImage& image() const { return image_; }
    /// Image pixels for each input pixel.
    [[nodiscard]] cv::Point2d scale() const { return scale_; }

private:
    cv::Mat resize(const cv::Mat& image, cv::Size size);

    cv::Mat binned_;
    cv::Mat resized_;
    cv::Mat converted_;
    NetworkImage image_;
    cv::Point2d scale_;
};

}  // namespace circledet
