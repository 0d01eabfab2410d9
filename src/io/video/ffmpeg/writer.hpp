#pragma once

#include "io/video/video_writer.hpp"

namespace circledet::ffmpeg {

std::unique_ptr<VideoWriter> create_writer(const std::filesystem::path& file, double frames_per_second,
                                           int threads);

}  // namespace circledet::ffmpeg
