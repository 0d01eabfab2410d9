#include "io/bit_depth.hpp"

#include <cfloat>

#include <opencv2/imgproc.hpp>

#include "circledet/error.hpp"

namespace circledet {
namespace {

/// Floats up to this are highlights above a white of 1, and not the dark end of 0 to 255.
constexpr double brightest_highlight = 8;

cv::Mat to_8_bits(cv::Mat pixels, bool floats) {
    if (floats)
        pixels.reshape(1).setTo(0, ~(cv::abs(pixels.reshape(1)) < FLT_MAX));  // Maps mark gaps with NaN.
    double most = 0;
    cv::minMaxIdx(pixels.reshape(1), nullptr, &most);
    if (most >= 65536) throw Error("the image's values take more than 16 bits; save it with 8 or 16");
    double step = 1;
    while (most >= 256 * step) step *= 4;
    if (floats && most <= brightest_highlight) {
        pixels.convertTo(pixels, CV_8U, 255);
    } else {
        pixels.convertTo(pixels, CV_8U, 1 / step, 0.5 / step - 0.5);  // Drops the low bits.
    }
    return pixels;
}

}  // namespace

cv::Mat to_8_bit_bgr(cv::Mat pixels) {
    const bool floats = pixels.depth() == CV_32F || pixels.depth() == CV_64F;
    if (pixels.depth() != CV_8U && pixels.depth() != CV_16U) pixels.convertTo(pixels, CV_32F);
    if (pixels.channels() == 2) cv::extractChannel(pixels.clone(), pixels, 0);
    if (pixels.channels() == 4) cv::cvtColor(pixels, pixels, cv::COLOR_BGRA2BGR);
    if (pixels.depth() != CV_8U) pixels = to_8_bits(pixels, floats);
    if (pixels.channels() == 1) cv::cvtColor(pixels, pixels, cv::COLOR_GRAY2BGR);
    return pixels;
}

}  // namespace circledet
