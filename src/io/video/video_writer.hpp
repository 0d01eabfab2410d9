#pragma once

#include <filesystem>
#include <memory>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// An MP4 file of H.264 in 4:2:0, which browsers and phones play. Its calls throw Error, naming the file.
class VideoWriter {
public:
    virtual ~VideoWriter() = default;

    /// Shows a BGR image from `time` seconds until the next. The first image sets the video's size, and one
    /// of another size is fitted inside that.
    virtual void write(const cv::Mat& image, double time) = 0;

    /// Puts the file in place, if it has a frame. Until then an earlier file of that name is untouched.
    virtual void finish() = 0;
};

std::unique_ptr<VideoWriter> create_video(const std::filesystem::path& file, double frames_per_second,
                                          int threads = 1);

}  // namespace circledet
