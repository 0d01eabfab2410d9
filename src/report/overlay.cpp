#include "report/overlay.hpp"

#include <algorithm>
#include <array>

#include <opencv2/imgproc.hpp>
#include <utf8proc.h>

#include "base/parallel.hpp"
#include "dataset/read_photo.hpp"
#include "dataset/write_dataset.hpp"

namespace circledet {
namespace {

cv::Scalar colour_of(int index) {
    constexpr std::array<std::array<double, 3>, 6> bgr{
        {{255, 255, 0}, {255, 0, 255}, {0, 255, 255}, {255, 255, 255}, {255, 140, 60}, {0, 150, 255}}};
    const auto& [blue, green, red] = bgr.at(index % bgr.size());
    return {blue, green, red};
}

}  // namespace

std::string class_caption(const std::string& name, int class_id) {
    std::vector<utf8proc_int32_t> letters(4 * name.size());
    constexpr auto plain =
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
    const utf8proc_ssize_t count =
        utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                           letters.data(), std::ssize(letters), plain);
    letters.resize(std::clamp<utf8proc_ssize_t>(count, 0, std::ssize(letters)));
    const bool drawable = !letters.empty() && std::ranges::all_of(letters, [](int letter) {
        return letter >= ' ' && letter <= '~';
    });
    return drawable ? std::string(letters.begin(), letters.end()) : "class " + std::to_string(class_id + 1);
}

void draw_marks(cv::Mat& image, const std::vector<Mark>& marks) {
    constexpr int fraction_bits = 3;
    const auto fixed = [](double value) {
        return cvRound(std::clamp(value, -1e6, 1e6) * (1 << fraction_bits));
    };
    const int longer = std::max(image.cols, image.rows);
    const int thickness = std::max(1, (longer + 200) / 500);
    const double font = std::max(0.35, longer / 1800.0);
    for (const auto& [circle, colour, caption] : marks) {
        // OpenCV counts from the centre of the first pixel.
        const cv::Point centre(fixed(circle.x - 0.5), fixed(circle.y - 0.5));
        cv::circle(image, centre, fixed(circle.radius), cv::Scalar::all(0), thickness + 2, cv::LINE_AA,
                   fraction_bits);
        cv::circle(image, centre, fixed(circle.radius), colour_of(colour), thickness, cv::LINE_AA,
                   fraction_bits);
    }
    for (const auto& [circle, colour, caption] : marks) {
        if (caption.empty()) continue;
        const cv::Size size = cv::getTextSize(caption, cv::FONT_HERSHEY_SIMPLEX, font, 1, nullptr);
        const cv::Point corner(
            std::max(0, std::min(cvRound(circle.x) - size.width / 2, image.cols - size.width)),
            std::max(size.height + 2, cvRound(circle.y - circle.radius) - 2 * thickness - 2));
        cv::Mat behind = image(cv::Rect(corner - cv::Point(1, size.height + 2), size + cv::Size(2, 5)) &
                               cv::Rect({}, image.size()));
        if (!behind.empty()) behind *= 0.4;
        cv::putText(image, caption, corner, cv::FONT_HERSHEY_SIMPLEX, font, colour_of(colour),
                    (thickness + 1) / 2, cv::LINE_AA);
    }
}

cv::Mat with_heatmap(const cv::Mat& image, const cv::Mat& heatmap) {
    cv::Mat colours;
    heatmap.convertTo(colours, CV_8U, 255);
    cv::resize(colours, colours, image.size());
    cv::applyColorMap(colours, colours, cv::COLORMAP_INFERNO);
    cv::addWeighted(image, 0.45, colours, 0.75, 0, colours);
    return colours;
}

WriteSummary draw_dataset(const Dataset& dataset, const std::filesystem::path& folder) {
    require_empty_folder(folder);
    UniqueStems stems;
    std::vector<std::filesystem::path> files;
    files.reserve(dataset.photos.size());
    for (const Photo& photo : dataset.photos)
        files.push_back(folder / photo.split / (stems.take(photo.file) + ".jpg"));
    WriteSummary summary{.failures = std::vector<std::string>(files.size())};
    for_each_index(files.size(), [&](std::size_t i) {
        std::vector<Mark> marks;
        for (const Label& label : dataset.photos[i].labels) {
            marks.push_back({label.circle, label.class_id,
                             dataset.classes.size() > 1
                                 ? class_caption(dataset.classes[label.class_id], label.class_id)
                                 : ""});
        }
        try {
            cv::Mat image = read_photo(dataset.photos[i], 0).pixels;
            draw_marks(image, marks);
            write_image(files[i], image);
        } catch (const Error& error) {
            summary.failures[i] = error.what();
        }
    });
    summary.written = std::erase(summary.failures, "");
    return summary;
}

}  // namespace circledet
