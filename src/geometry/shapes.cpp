#include <algorithm>
#include <cmath>
#include <numbers>

#include "circledet/geometry.hpp"

namespace circledet {
namespace {

double area(const Circle& circle) {
    return std::numbers::pi * circle.radius * circle.radius;
}

/// The part of a circle of radius `own` beyond the chord that it shares with another (TomatoDet, Eq. 7-9).
double segment_area(double own, double other, double distance) {
    const double cosine = (own * own + distance * distance - other * other) / (2 * own * distance);
    const double angle = std::acos(std::clamp(cosine, -1.0, 1.0));
    return own * own * (angle - std::sin(2 * angle) / 2);
}

/// One axis of a box, and which of its ends lie on the frame.
struct Extent {
    double low;
    double high;
    bool cut_low;
    bool cut_high;

    /// Whether the frame has made this side shorter than `other`.
    [[nodiscard]] bool shortened(double other) const { return (cut_low || cut_high) && high - low < other; }

    [[nodiscard]] double centre(double radius) const {
        if (cut_low == cut_high) return (low + high) / 2;
        return cut_low ? high - radius : low + radius;
    }
};

}  // namespace

double intersection_area(const Circle& a, const Circle& b) {
    const double squared = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    const double reach = a.radius + b.radius;
    if (a.radius <= 0 || b.radius <= 0 || squared >= reach * reach) return 0;
    const double distance = std::sqrt(squared);
    if (distance <= std::abs(a.radius - b.radius)) return std::min(area(a), area(b));
    return segment_area(a.radius, b.radius, distance) + segment_area(b.radius, a.radius, distance);
}

double circle_iou(const Circle& a, const Circle& b) {
    const double shared = intersection_area(a, b);
    return shared > 0 ? std::min(1.0, shared / (area(a) + area(b) - shared)) : 0;
}

Box intersection(const Box& a, const Box& b) {
    return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

double box_iou(const Box& a, const Box& b) {
    const double shared = intersection(a, b).area();
    return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

Box bounding_square(const Circle& circle) {
    return {circle.x - circle.radius, circle.y - circle.radius, circle.x + circle.radius,
            circle.y + circle.radius};
}

Circle circle_from_box(const Box& box, const Box& frame, double tolerance) {
    const auto on = [&](double edge, double frame_edge) { return std::abs(edge - frame_edge) <= tolerance; };
    const Extent across{box.x0, box.x1, on(box.x0, frame.x0), on(box.x1, frame.x1)};
    const Extent down{box.y0, box.y1, on(box.y0, frame.y0), on(box.y1, frame.y1)};
    if (across.shortened(box.height()) || down.shortened(box.width())) {
        const double radius = std::max(box.width(), box.height()) / 2;
        return {across.centre(radius), down.centre(radius), radius};
    }
    return {(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, (box.width() + box.height()) / 4};
}

}  // namespace circledet
