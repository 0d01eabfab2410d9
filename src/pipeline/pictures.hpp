#pragma once

#include <filesystem>
#include <memory>

#include <opencv2/core/mat.hpp>

#include "io/video/video_writer.hpp"

namespace circledet {

/// A video of overlays or heatmaps, which is begun when its first frame comes.
class PictureVideo {
public:
    PictureVideo(std::filesystem::path file, double frames_per_second, int threads);

    void write(const cv::Mat& image, double time);
    /// A video that is not `whole` takes no earlier one's place.
    void finish(bool whole);

private:
    std::filesystem::path file_;
    double frames_per_second_;
    int threads_;
    std::unique_ptr<VideoWriter> writer_;
};

}  // namespace circledet
