#include "report/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "report/free_space.hpp"

namespace circledet {
namespace {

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

/// Text whose capitals are `height` pixels tall.
class Font {
public:
    explicit Font(double height) : height_(cvRound(height)), margin_(std::max(1, height_ / 6)) {}

    /// With its margins.
    [[nodiscard]] cv::Size size_of(const std::string& text) const {
        return {cv::getTextSize(text, face, scale(), thickness(), nullptr).width + 2 * margin_,
                height_ + 2 * margin_ + 1};
    }

    void write(cv::Mat& image, const std::string& text, cv::Point top_left, const cv::Scalar& colour) const {
        cv::putText(image, text, top_left + cv::Point(margin_, margin_ + height_), face, scale(), colour,
                    thickness(), cv::LINE_AA);
    }

private:
    static constexpr int face = cv::FONT_HERSHEY_SIMPLEX;

    [[nodiscard]] double scale() const { return height_ / 22.0; }
    [[nodiscard]] int thickness() const { return std::max(1, height_ / 9); }

    int height_;
    int margin_;
};

void darken(const cv::Mat& image, cv::Rect place) {
    cv::Mat behind = image(place);
    behind *= 0.25;
}

/// In a picture that is too small for it, the last lines are left out, or all.
void draw_legend(cv::Mat& image, const Legend& legend, double height, FreeSpace& space) {
    const Font font(height);
    const int line = cvRound(1.7 * height);
    const int margin = line / 4;
    const int lines = std::min(static_cast<int>(legend.lines.size()), image.rows / 2 / line);
    cv::Size size(0, lines * line + 2 * margin);
    for (int i = 0; i < lines; ++i) {
        const auto& [text, ring] = legend.lines[i];
        size.width = std::max(size.width, font.size_of(text).width + (ring ? line : 0) + 2 * margin);
    }
    if (lines == 0 || size.width > image.cols) return;
    const cv::Point far(image.cols - size.width, image.rows - size.height);
    const std::array<cv::Point, 4> corners{{{}, {far.x, 0}, {0, far.y}, far}};
    const auto hidden = [&](cv::Point corner) { return legend.fixed ? 0 : space.hides({corner, size}); };
    const cv::Rect place(std::ranges::min(corners, {}, hidden), size);
    space.add_text(place);
    darken(image, place);
    for (int i = 0; i < lines; ++i) {
        const auto& [text, ring] = legend.lines[i];
        const cv::Point at = place.tl() + cv::Point(margin, margin + i * line);
        if (ring) draw_ring(image, {at.x + line / 2.0, at.y + line / 2.0, 0.45 * height}, *ring, height / 4);
        font.write(image, text, at + cv::Point(ring ? line : 0, line / 10), cv::Scalar::all(255));
    }
}

/// A fruit with no room around it, as in a pile, has its caption inside its rim, if it is large enough.
std::optional<cv::Rect> tight_place(const Circle& circle, cv::Size size, const cv::Mat& image,
                                    const FreeSpace& space) {
    if (auto place = space.beside(circle, size, 0.2)) return place;
    if (size.area() > 0.8 * circle.radius * circle.radius) return space.beside(circle, size, 0.5);
    for (const double side : {-1, 1}) {
        const double y = circle.y + side * (0.9 * circle.radius - size.height / 2.0);
        const auto within = [](double at, int most) {
            return static_cast<int>(std::max(std::min<double>(at, most), 0.0));
        };
        const cv::Rect place(within(circle.x - size.width / 2.0, image.cols - size.width),
                             within(y - size.height / 2.0, image.rows - size.height), size.width,
                             size.height);
        if (space.hides(place) <= 1) return place;
    }
    return std::nullopt;
}

void draw_caption(cv::Mat& image, const Mark& mark, const Font& font, FreeSpace& space) {
    std::string text = mark.caption + mark.detail;
    std::optional<cv::Rect> place = space.beside(mark.circle, font.size_of(text), 0.03);
    if (!place && !mark.caption.empty()) {
        text = mark.caption;
        place = tight_place(mark.circle, font.size_of(text), image, space);
    }
    if (!place) return;
    space.add_text(*place);
    darken(image, *place);
    // Paler than the ring, since red on black is hard to read.
    font.write(image, text, place->tl(), 0.6 * mark.colour + cv::Scalar::all(0.4 * 255));
}

}  // namespace

void draw_marks(cv::Mat& image, const std::vector<Mark>& marks, const Legend& legend) {
    const int longer = std::max(image.cols, image.rows);
    const double width = std::max(1.5, longer / 450.0);
    const double smallest = std::max(8.0, longer / 150.0);
    const double largest = std::max(10.0, longer / 75.0);
    FreeSpace space(image.size(), cvRound(smallest / 4));
    for (const Mark& mark : marks) {
        const double own = std::clamp(mark.circle.radius / 7, 1.5, width);
        draw_ring(image, mark.circle, mark.colour, mark.faint ? own / 3 : own);
        space.add_fruit(mark.circle);
    }
    draw_legend(image, legend, largest, space);
    for (const Mark& mark : marks) {
        if (!mark.caption.empty() || !mark.detail.empty())
            draw_caption(image, mark, Font(std::clamp(0.6 * mark.circle.radius, smallest, largest)), space);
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

}  // namespace circledet
