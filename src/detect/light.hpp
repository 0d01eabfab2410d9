#pragma once

#include <opencv2/core/mat.hpp>

#include "circledet/detector.hpp"

namespace circledet {

/// In the image's own coding, from 0 to 255. That is close to a power law, so a light's gains stay gains.
struct Rgb {
    float red = 0;
    float green = 0;
    float blue = 0;
};

/// Of an 8-bit image with 1, 3 or 4 channels.
inline Rgb pixel_at(const cv::Mat& image, int x, int y, ChannelOrder order) {
    const uchar* pixel = image.ptr(y, x);
    const int green = image.channels() == 1 ? 0 : 1;
    const int red = order == ChannelOrder::rgb ? 0 : 2 * green;
    return {static_cast<float>(pixel[red]), static_cast<float>(pixel[green]),
            static_cast<float>(pixel[2 * green - red])};
}

/// The gains that take the light's colour out of an image, as far as the image proves that colour. Green's
/// is 1.
Rgb white_balance(const cv::Mat& image, ChannelOrder order);

}  // namespace circledet
