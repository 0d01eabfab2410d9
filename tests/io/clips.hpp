#pragma once

#include <string>
#include <vector>

#include <opencv2/core.hpp>

#include "circledet/image.hpp"
#include "circledet/video.hpp"
#include "support.hpp"

namespace circledet {

/// What the clips show.
inline cv::Mat clip_picture() {
    return draw_discs({128, 96}, {disc(32, 24, 14), disc(90, 60, 18, blue)});
}

/// Runs FFmpeg's own program, which is the tests' witness of what a file holds. Returns its log.
inline std::string ffmpeg(const std::string& arguments) {
    const Outcome outcome = shell("'" CIRCLEDET_FFMPEG "' -hide_banner -nostdin -y " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
}

/// A still picture at 25 frames a second. The `options` may start with more inputs.
inline void film(const std::string& file, int frames, const std::string& options,
                 const cv::Mat& picture = clip_picture()) {
    write_image("still.png", picture);
    ffmpeg(fmt::format("-loop 1 -t {} -i still.png {} -threads 1 -q:v 2 '{}'", frames / 25.0, options, file));
}

struct Played {
    std::vector<Frame> frames;
    std::string error;
};

inline Played play(const std::string& input) {
    Played played;
    played.error = error_of([&] {
        const Video video = open_video(input);
        while (std::optional<Frame> frame = video.next()) played.frames.push_back(*frame);
    });
    return played;
}

/// In grey levels; huge for another size.
inline double mean_error(const cv::Mat& a, const cv::Mat& b) {
    return a.size() == b.size() ? cv::norm(a, b, cv::NORM_L1) / (3.0 * a.size().area()) : 1e9;
}

}  // namespace circledet
