#pragma once

#include <filesystem>
#include <memory>

#include <opencv2/core/mat.hpp>

#include "circledet/pipeline.hpp"

namespace cv {
class VideoWriter;
}

namespace circledet {

/// Draws the findings on their image, which may be a reduced copy.
void annotate(cv::Mat& image, const ImageResult& result, bool name_classes);

/// An MP4 file that is opened when its first frame comes.
class VideoFile {
public:
    VideoFile(std::filesystem::path file, double frames_per_second);

    /// Repeats the image for frames that a live source passed over, so that the video keeps time.
    void write(const cv::Mat& image, long long frame);

private:
    std::filesystem::path file_;
    double frames_per_second_;
    long long written_ = 0;
    std::shared_ptr<cv::VideoWriter> writer_;
};

}  // namespace circledet
