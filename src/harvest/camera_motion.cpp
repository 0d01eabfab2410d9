#include "harvest/camera_motion.hpp"

#include <algorithm>
#include <array>

#include <opencv2/imgproc.hpp>

#include "detect/network_input.hpp"

namespace circledet {

std::vector<cv::Point2d> CameraMotion::shifts(const cv::Mat& frame) {
    // The shift does not depend on the aspect ratio, so any frame becomes a square that is quick to
    // transform.
    constexpr int side = 128;
    NetworkInput small;
    small.fill(frame, ChannelOrder::bgr, {side, side}, 1);
    cv::Mat current;
    cv::extractChannel(small.image().pixels, current, 1);  // Green, in either channel order.
    current.convertTo(current, CV_32F);

    std::vector<cv::Point2d> found;
    constexpr int half = side / 2;
    const std::array<cv::Rect, 5> parts{{{0, 0, side, side},
                                         {0, 0, half, side},
                                         {half, 0, half, side},
                                         {0, 0, side, half},
                                         {0, half, side, half}}};
    for (const cv::Rect& part : parts) {
        if (previous_.empty()) break;
        cv::Mat window;
        cv::createHanningWindow(window, part.size(), CV_32F);
        const auto centred = [&](const cv::Mat& image) {
            return cv::Mat(image(part) - cv::mean(image(part)));
        };
        double response = 0;
        const cv::Point2d shift = cv::phaseCorrelate(centred(previous_), centred(current), window, &response);
        if (response > 0.1) found.emplace_back(shift.x * small.scale().x, shift.y * small.scale().y);
    }
    previous_ = current;
    return found;
}

}  // namespace circledet
