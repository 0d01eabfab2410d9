#pragma once

#include <functional>
#include <optional>
#include <string>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"

namespace circledet {

struct Frame {
    /// BGR, as a player shows it: turned, with square pixels, deinterlaced. Its size may change midway.
    cv::Mat image;
    long long index = 0;  ///< From 0. A live source leaves gaps where frames were passed over.
    double time = 0;      ///< In seconds from the start, always rising.
};

/// Gives the next frame, or nothing at the end. Throws Error there, once, if the video was cut short or
/// damaged, or a camera or stream lost.
using FrameSource = std::function<std::optional<Frame>()>;

struct Video {
    FrameSource next;
    double frames_per_second = 0;
    long long frames = 0;  ///< By the length that the file states; 0 if unknown.
    bool live = false;
    std::string name;  ///< The input, without_password().
};

struct VideoOptions {
    /// Asked often, from any thread, also while waiting for a source. Once it returns true, which it must
    /// then keep doing, the video ends with no error.
    std::function<bool()> stop;
    int threads = 0;  ///< For decoding; 0 is one a core.
    /// Give CV_16UC1 frames as they are stored, from a video of 16-bit grey such as FFV1. Any other is
    /// refused.
    bool depth = false;
};

/// Whether `input` names a video file or a live source, not photos. A file with an unknown extension is
/// judged by its content.
CIRCLEDET_API bool is_video(const std::string& input);

/// Opens a video file or a live source: "camera:N", a device such as /dev/video0, a named pipe, or a stream's
/// URL. A live source always gives its newest frame; a URL that states its length is read as a file is.
/// The first use of video in a process silences FFmpeg's log, of which there is only one.
CIRCLEDET_API Video open_video(const std::string& input, const VideoOptions& options = {});

/// A stream's address without its user, password and tokens, fit to show and to store. A path is unchanged.
CIRCLEDET_API std::string without_password(const std::string& input);

/// Reads `source` on a thread of its own, and gives only the newest frame, so a slow reader never falls
/// behind.
CIRCLEDET_API FrameSource newest_frames(FrameSource source);

}  // namespace circledet
