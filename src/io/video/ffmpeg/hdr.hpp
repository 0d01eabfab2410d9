#pragma once

#include <cstdint>

#include <opencv2/core/mat.hpp>

namespace circledet::ffmpeg {

/// The two ways in which ITU-R BT.2100 codes light. Phones film in the first.
enum class HdrTransfer : std::uint8_t { hlg, pq };

/// Maps 8-bit BGR of high dynamic range and BT.2020's gamut to that of an ordinary screen, in place. FFmpeg's
/// scaler can too, but takes seconds to start, and several times as long for each frame.
void to_standard_range(cv::Mat& image, HdrTransfer transfer);

}  // namespace circledet::ffmpeg
