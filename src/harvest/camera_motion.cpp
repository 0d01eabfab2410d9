#include "harvest/camera_motion.hpp"

#include <array>
#include <cstdint>

#include <opencv2/imgproc.hpp>

namespace circledet {
namespace {

constexpr int side = 128;

/// The shift does not depend on the aspect ratio, so any frame becomes a square that is quick to transform.
/// Each pixel is the mean of a few samples of green, which is in one place in either channel order, so a
/// large frame costs no more.
cv::Mat1f thumbnail(const cv::Mat& frame) {
    constexpr int samples = 4;
    const auto place = [](int i, int size) { return static_cast<int>((i + 0.5) * size / (side * samples)); };
    std::array<int, std::size_t{side} * samples> offsets{};
    for (int i = 0; i < side * samples; ++i)
        offsets[i] = place(i, frame.cols) * frame.channels() + (frame.channels() > 1 ? 1 : 0);
    cv::Mat1f small = cv::Mat1f::zeros(side, side);
    for (int y = 0; y < side * samples; ++y) {
        const auto* pixels = frame.ptr<std::uint8_t>(place(y, frame.rows));
        for (int x = 0; x < side; ++x) {
            int sum = 0;
            for (int i = 0; i < samples; ++i) sum += pixels[offsets[x * samples + i]];
            small(y / samples, x) += static_cast<float>(sum) / (samples * samples);
        }
    }
    return small;
}

/// Keeps this thread's OpenCV calls from using Intel's IPP, which asks the CPU for its maker at each
/// transform. In a virtual machine that takes several times as long as transforms of this size.
class WithoutIpp {
public:
    WithoutIpp() { cv::ipp::setUseIPP(false); }
    WithoutIpp(const WithoutIpp&) = delete;
    WithoutIpp& operator=(const WithoutIpp&) = delete;
    ~WithoutIpp() { cv::ipp::setUseIPP(before_); }

private:
    bool before_ = cv::ipp::useIPP();
};

}  // namespace

std::vector<cv::Point2d> CameraMotion::shifts(const cv::Mat& frame) {
    const WithoutIpp plain;
    const cv::Mat current = thumbnail(frame);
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
        if (response > 0.1) found.emplace_back(shift.x * frame.cols / side, shift.y * frame.rows / side);
    }
    previous_ = current;
    return found;
}

}  // namespace circledet
