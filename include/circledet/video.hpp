#pragma once

#include <functional>
#include <optional>
#include <string>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"

namespace circledet {

struct Frame {
    cv::Mat image;        ///< BGR, turned as a player shows it.
    long long index = 0;  ///< From 0. A live source leaves gaps where frames were passed over.
    double time = 0;      ///< In seconds from the start.
};

/// Gives the next frame, or nothing at the end. Throws Error there if the video was cut short or a camera
/// lost.
using FrameSource = std::function<std::optional<Frame>()>;

struct Video {
    FrameSource next;
    double frames_per_second = 0;
    long long frames = 0;  ///< As the file states it; 0 if unknown.
    bool live = false;
};

/// Whether `input` names a video file or a live source, not photos.
CIRCLEDET_API bool is_video(const std::string& input);

/// Opens a video file or a live source: "camera:N", a device such as /dev/video0, a named pipe, or a stream's
/// URL. A live source always gives its newest frame.
CIRCLEDET_API Video open_video(const std::string& input);

/// Reads `source` on a thread of its own, and gives only the newest frame, so a slow reader never falls
/// behind.
CIRCLEDET_API FrameSource newest_frames(FrameSource source);

}  // namespace circledet
