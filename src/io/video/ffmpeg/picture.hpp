#pragma once

#include <opencv2/core/mat.hpp>

#include "io/video/ffmpeg/handles.hpp"

namespace circledet::ffmpeg {

/// A decoded frame as a player shows it, in BGR: cropped, free of combing, with square pixels, in standard
/// dynamic range, and turned. Alters the fields of `frame`, but not its pixels.
cv::Mat shown_picture(AVFrame& frame, AVFormatContext& format, AVStream& stream, SwsContext& scaler);

/// The values of a frame of 16-bit grey. Throws Error for any other.
cv::Mat depth_picture(const AVFrame& frame);

}  // namespace circledet::ffmpeg
