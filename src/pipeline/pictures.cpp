#include "pipeline/pictures.hpp"

#include <utility>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "report/overlay.hpp"

namespace circledet {

void annotate(cv::Mat& image, const ImageResult& result) {
    const double scale = ratio(image.cols, result.width);
    std::vector<Mark> marks;
    for (const auto& [detection, name, id, sphere, depth_mm, record] : result.findings) {
        std::string caption = id ? fmt::format("#{}", *id) : fmt::format("{:.2f}", detection.score);
        if (result.classes.size() > 1) caption += " " + class_caption(name, detection.class_id);
        if (sphere) caption += fmt::format(" {:.0f} mm", sphere->diameter_mm);
        const Circle& circle = detection.circle;
        marks.push_back(
            {{circle.x * scale, circle.y * scale, circle.radius * scale}, detection.class_id, caption});
    }
    draw_marks(image, marks);
}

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
