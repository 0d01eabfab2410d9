#include "detect/network_input.hpp"

#include <algorithm>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "detect/block_means.hpp"

namespace circledet {
namespace {

/// OpenCV runs nested loops serially. Its own workers would ignore the detector's thread limit, and spin on
/// the cores that the network needs next.
void on_this_thread(const auto& work) {
    cv::parallel_for_(cv::Range(0, 1), [&](const cv::Range&) { work(); });
}

}  // namespace

void check_image(const cv::Mat& image) {
    if (image.empty()) throw Error("the image is empty");
    if (image.dims != 2 || image.depth() != CV_8U || image.channels() == 2 || image.channels() > 4) {
        throw Error("expected an 8-bit image of 1, 3 or 4 channels, but got " +
                    cv::typeToString(image.type()));
    }
}

cv::Size scaled_size(cv::Size image, int longer_side) {
    const double scale = static_cast<double>(longer_side) / std::max(image.width, image.height);
    return {std::max(1, cvRound(image.width * scale)), std::max(1, cvRound(image.height * scale))};
}

cv::Mat halved(const cv::Mat& image) {
    const cv::Size size = image.size() / 2;
    cv::Mat half;
    on_this_thread([&] { cv::resize(image(cv::Rect({}, size * 2)), half, size, 0, 0, cv::INTER_AREA); });
    return half;
}

cv::Mat NetworkInput::resize(const cv::Mat& image, cv::Size size) {
    // Bilinear sampling is fast, but skips pixels when it shrinks by two or more. Whole blocks of pixels are
    // averaged first, which is fast too. That drops a rim narrower than one input pixel.
    const cv::Size block(std::max(1, image.cols / size.width), std::max(1, image.rows / size.height));
    const cv::Size blocks(image.cols / block.width, image.rows / block.height);
    const cv::Size used(blocks.width * block.width, blocks.height * block.height);
    scale_ = {static_cast<double>(used.width) / size.width, static_cast<double>(used.height) / size.height};
    if (image.size() == size) return image;

    if (block.area() > 1) block_means(image, block, binned_);
    cv::resize(block.area() > 1 ? binned_ : image, resized_, size, 0, 0, cv::INTER_LINEAR);
    return resized_;
}

void NetworkInput::fill(const cv::Mat& image, ChannelOrder order, cv::Size size, int multiple) {
    const auto pad = [&](int side) { return (side + multiple - 1) / multiple * multiple; };
    image_.padded = {pad(size.width), pad(size.height)};
    on_this_thread([&] {
        image_.pixels = resize(image, size);
        const bool bgr = order == ChannelOrder::bgr;
        if (image.channels() == 3 && bgr) return;
        if (image.channels() == 1) cv::cvtColor(image_.pixels, converted_, cv::COLOR_GRAY2BGR);
        if (image.channels() == 3) cv::cvtColor(image_.pixels, converted_, cv::COLOR_RGB2BGR);
        if (image.channels() == 4)
            cv::cvtColor(image_.pixels, converted_, bgr ? cv::COLOR_BGRA2BGR : cv::COLOR_RGBA2BGR);
        image_.pixels = converted_;
    });
}

}  // namespace circledet
