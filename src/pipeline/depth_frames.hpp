#pragma once

#include <filesystem>
#include <functional>

#include "circledet/video.hpp"

namespace circledet {

/// Gives an image's depth, from any thread. Throws Error if that is missing or cannot be read.
struct PendingDepth {
    std::function<cv::Mat()> read;
    std::filesystem::path name;  ///< For messages.
};

/// Takes a video's frames, in order.
using DepthFrames = std::function<PendingDepth(const Frame&)>;

/// `source` is a 16-bit video, whose frames go by their times, or a folder of 16-bit images, which go by
/// their numbers. Throws Error if it cannot be told which belongs to which frame of `colour`.
DepthFrames open_depth_frames(const std::filesystem::path& source, const Video& colour,
                              const VideoOptions& options);

}  // namespace circledet
