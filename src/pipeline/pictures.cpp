#include "pipeline/pictures.hpp"

#include <utility>

namespace circledet {

PictureVideo::PictureVideo(std::filesystem::path file, double frames_per_second, int threads)
    : file_(std::move(file)), frames_per_second_(frames_per_second), threads_(threads) {}

void PictureVideo::write(const cv::Mat& image, double time) {
    if (!writer_) writer_ = create_video(file_, frames_per_second_, threads_);
    writer_->write(image, time);
}

void PictureVideo::finish(bool whole) {
    if (writer_ && (whole || !std::filesystem::exists(file_))) writer_->finish();
}

}  // namespace circledet
