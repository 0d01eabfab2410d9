#pragma once

#include "io/video/ffmpeg_module.hpp"

namespace circledet::ffmpeg {

Video open_reader(const VideoSource& source, const VideoOptions& options);

}  // namespace circledet::ffmpeg
