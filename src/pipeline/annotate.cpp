#include "pipeline/annotate.hpp"

#include <utility>

#include <fmt/format.h>
#include <opencv2/videoio.hpp>

#include "base/statistics.hpp"
#include "report/overlay.hpp"

namespace circledet {

void annotate(cv::Mat& image, const ImageResult& result, bool name_classes) {
    const double scale = ratio(image.cols, result.width);
    std::vector<Mark> marks;
    for (const auto& [detection, name, id, sphere] : result.findings) {
        std::string caption = id ? fmt::format("#{}", *id) : fmt::format("{:.2f}", detection.score);
        if (name_classes) caption += " " + name;
        if (sphere) caption += fmt::format(" {:.0f} mm", sphere->diameter_mm);
        const Circle& circle = detection.circle;
        marks.push_back(
            {{circle.x * scale, circle.y * scale, circle.radius * scale}, detection.class_id, caption});
    }
    draw_marks(image, marks);
}

VideoFile::VideoFile(std::filesystem::path file, double frames_per_second)
    : file_(std::move(file)), frames_per_second_(frames_per_second) {}

void VideoFile::write(const cv::Mat& image, long long frame) {
    if (!writer_) {
        std::filesystem::create_directories(file_.parent_path());
        // Every FFmpeg build has an MPEG-4 encoder; H.264 depends on how it is licensed.
        writer_ = std::make_shared<cv::VideoWriter>(std::filesystem::absolute(file_).string(), cv::CAP_FFMPEG,
                                                    cv::VideoWriter::fourcc('m', 'p', '4', 'v'),
                                                    frames_per_second_, image.size());
    }
    if (!writer_->isOpened()) throw Error(file_.string() + ": cannot write the video");
    for (; written_ <= frame; ++written_) writer_->write(image);
}

}  // namespace circledet
