#include "report/mistakes.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "io/image.hpp"
#include "report/overlay.hpp"

namespace circledet {
namespace {

std::string caption_of(const Mistake& mistake) {
    std::string caption = mistake.class_name;
    if (!mistake.found_as.empty()) caption += ", found as " + mistake.found_as;
    if (mistake.score > 0) caption += fmt::format(" {:.2f}", mistake.score);
    return caption;
}

/// A close-up of a mistake, as a JPEG.
std::string close_up(const Mistake& mistake, const ReducedImage& image) {
    constexpr int side = 200;
    const double zoom = side / std::max(4 * mistake.circle.radius, 64.0);
    const cv::Point2d shift(side / 2.0 - zoom * mistake.circle.x, side / 2.0 - zoom * mistake.circle.y);
    cv::Mat view;
    cv::warpAffine(image.pixels, view,
                   cv::Matx23d(zoom * image.scale().x, 0, shift.x, 0, zoom * image.scale().y, shift.y),
                   {side, side}, cv::INTER_LINEAR, cv::BORDER_CONSTANT, cv::Scalar::all(230));
    std::vector<Mark> marks;
    for (const auto& [circles, colour] :
         {std::pair{&mistake.labels, cv::Scalar::all(255)}, {&mistake.detections, {255, 255, 0}}}) {
        for (const Circle& c : *circles)
            marks.push_back({{zoom * c.x + shift.x, zoom * c.y + shift.y, zoom * c.radius}, colour});
    }
    draw_marks(view, marks);
    return encode_image(view, ".jpg", 80);
}

void add_gallery(Page& page, const std::string& title, const std::vector<Mistake>& mistakes) {
    std::vector<Picture> pictures(mistakes.size());
    std::map<std::filesystem::path, std::vector<std::size_t>> by_photo;
    for (std::size_t i = 0; i < mistakes.size(); ++i) by_photo[mistakes[i].photo].push_back(i);
    const std::vector groups(by_photo.begin(), by_photo.end());
    for_each_index(groups.size(), [&](std::size_t group) {
        const auto& [photo, indices] = groups[group];
        ReducedImage image;
        try {
            image = read_reduced(photo, 1000);
        } catch (const Error&) {
            return;  // Detection files can be scored without the photos.
        }
        for (const std::size_t i : indices) {
            pictures[i] = {close_up(mistakes[i], image), caption_of(mistakes[i]), photo.filename().string()};
        }
    });
    std::erase_if(pictures, [](const Picture& picture) { return picture.jpeg.empty(); });
    page.add_subheading(title);
    if (pictures.empty())
        return page.add_text(mistakes.empty() ? "None." : "The photos are not there to show them.");
    page.add_gallery(pictures);
}

}  // namespace

void add_mistakes(Page& page, const Evaluation& evaluation) {
    page.add_heading("Mistakes");
    page.add_text("Each is in the middle of its picture. Labels are white, and detections cyan.");
    for (const EvalResult& result : evaluation.results) {
        page.add_fold(result.name, &result == evaluation.results.data(), [&] {
            add_gallery(page, "Not found: the largest", result.worst_misses);
            add_gallery(page, "False alarms: the most confident", result.worst_false_alarms);
            if (result.classes.size() > 1)
                add_gallery(page, "Found as the wrong class: the most confident", result.worst_confusions);
        });
    }
}

}  // namespace circledet
