#include "report/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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

/// A smooth line with a black border. It visits only the pixels that it covers, where cv::circle fills many
/// polygons.
void draw_ring(cv::Mat3b image, const Circle& circle, const cv::Scalar& colour, double width) {
    const double reach = width / 2 + 1.5;
    const auto within = [](double position, int size) {
        return static_cast<int>(std::clamp<double>(position, 0, size));
    };
    const auto half_chord = [](double radius, double y) {
        return radius > std::abs(y) ? std::sqrt(radius * radius - y * y) : 0;
    };
    for (int row = within(circle.y - circle.radius - reach, image.rows);
         row < within(circle.y + circle.radius + reach + 1, image.rows); ++row) {
        const double y = row + 0.5 - circle.y;
        const double outer = half_chord(circle.radius + reach, y);
        const double inner = half_chord(circle.radius - reach, y);
        for (const auto& [from, to] : {std::pair{-outer, -inner}, {inner, outer}}) {
            for (int column = within(circle.x + from + 0.5, image.cols);
                 column < within(circle.x + to + 0.5, image.cols); ++column) {
                const double x = column + 0.5 - circle.x;
                const double depth = reach - std::abs(std::sqrt(x * x + y * y) - circle.radius);
                const double kept = 1 - std::clamp(depth, 0.0, 1.0);
                const double painted = std::clamp(depth - 1, 0.0, 1.0);
                cv::Vec3b& pixel = image(row, column);
                for (int c = 0; c < 3; ++c)
                    pixel[c] = cv::saturate_cast<uchar>(kept * pixel[c] + painted * colour[c]);
            }
        }
    }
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
    const int longer = std::max(image.cols, image.rows);
    const int thickness = std::max(1, (longer + 200) / 500);
    const double font = std::max(0.35, longer / 1800.0);
    for (const auto& [circle, colour, caption] : marks)
        draw_ring(image, circle, colour_of(colour), thickness + 0.5);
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
