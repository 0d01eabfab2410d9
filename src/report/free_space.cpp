#include "report/free_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace circledet {
namespace {

constexpr uchar fruit = 1;
constexpr uchar text = 2;

}  // namespace

FreeSpace::FreeSpace(cv::Size image, int cell)
    : image_({}, image), cell_(cell), cells_(image.height / cell + 1, image.width / cell + 1, uchar{0}) {}

void FreeSpace::add_fruit(const Circle& circle) {
    const auto index = [&](double position, int size) {
        return static_cast<int>(std::clamp<double>(position / cell_ + 0.5, 0, size));
    };
    for (int row = index(circle.y - circle.radius, cells_.rows);
         row < index(circle.y + circle.radius, cells_.rows); ++row) {
        const double y = (row + 0.5) * cell_ - circle.y;
        const double half = std::sqrt(std::max(circle.radius * circle.radius - y * y, 0.0));
        std::fill(cells_[row] + index(circle.x - half, cells_.cols),
                  cells_[row] + index(circle.x + half, cells_.cols), fruit);
    }
}

cv::Rect FreeSpace::cells_of(cv::Rect place) const {
    place &= image_;
    return {cv::Point(place.x / cell_, place.y / cell_),
            cv::Point((place.br().x - 1) / cell_ + 1, (place.br().y - 1) / cell_ + 1)};
}

void FreeSpace::add_text(cv::Rect place) {
    cells_(cells_of(place)) = text;
}

double FreeSpace::hides(cv::Rect place) const {
    constexpr double never = std::numeric_limits<double>::infinity();
    if ((place & image_) != place) return never;
    const cv::Rect cells = cells_of(place);
    double hidden = 0;
    for (int row = cells.y; row < cells.br().y; ++row) {
        for (int column = cells.x; column < cells.br().x; ++column) {
            if (cells_(row, column) == text) return never;
            hidden += cells_(row, column);
        }
    }
    return hidden / cells.area();
}

std::optional<cv::Rect> FreeSpace::beside(const Circle& circle, cv::Size size, double most) const {
    std::optional<cv::Rect> best;
    const auto sign = [](double value) { return std::clamp(2 * value, -1.0, 1.0); };
    // In twelfths of a turn from the top.
    for (const int hour : {0, 6, 3, 9, 1, 11, 2, 10, 5, 7, 4, 8}) {
        const cv::Point2d way(std::sin(hour * std::numbers::pi / 6), -std::cos(hour * std::numbers::pi / 6));
        const cv::Point2d corner =
            cv::Point2d(circle.x, circle.y) + (circle.radius + cell_) * way +
            cv::Point2d(size.width * (sign(way.x) - 1), size.height * (sign(way.y) - 1)) / 2;
        if (!cv::Rect2d(image_).contains(corner)) continue;
        const cv::Rect place(cv::Point(corner), size);
        const double hidden = hides(place);
        if (hidden == 0) return place;
        if (hidden > most) continue;
        best = place;
        most = hidden;
    }
    return best;
}

}  // namespace circledet
