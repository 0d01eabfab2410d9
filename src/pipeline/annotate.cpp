#include "pipeline/annotate.hpp"

#include <fmt/format.h>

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

}  // namespace circledet
