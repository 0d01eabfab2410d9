#pragma once

#include <optional>
#include <vector>

#include "circledet/api.hpp"
#include "circledet/stage.hpp"

// Coordinates are continuous pixels in the image as a viewer shows it: x runs right, y runs down, and
// (0, 0) is the top left corner of the top left pixel.

namespace circledet {

/// A whole object, with any part that is hidden or past the frame. The centre may lie outside the image.
struct Circle {
    double x = 0;
    double y = 0;
    double radius = 0;

    bool operator==(const Circle&) const = default;
};

/// An upright rectangle from (x0, y0) to (x1, y1).
struct Box {
    double x0 = 0;
    double y0 = 0;
    double x1 = 0;
    double y1 = 0;

    [[nodiscard]] double width() const { return x1 - x0; }
    [[nodiscard]] double height() const { return y1 - y0; }
    /// Zero if the box is empty.
    [[nodiscard]] double area() const { return x1 > x0 && y1 > y0 ? width() * height() : 0; }
    bool operator==(const Box&) const = default;
};

/// One object that a detector found.
struct Detection {
    Circle circle;
    double score = 0;  ///< Confidence, from 0 to 1.
    int class_id = 0;  ///< Index into the model's class names.
    /// With several classes, the score of each, by class id. Empty with one class.
    std::vector<double> class_scores;
    /// The box that the detector gave, if it gives boxes. `circle` then follows from it, as for labels.
    std::optional<Box> box;
    /// From 0 (green) to 1 (red). Unset for objects that do not ripen, and where no colour can be seen.
    std::optional<double> ripeness;
    std::optional<RipenessStage> stage;  ///< Set whenever `ripeness` is.

    bool operator==(const Detection&) const = default;
};

/// The exact area that two circles share.
CIRCLEDET_API double intersection_area(const Circle& a, const Circle& b);

/// Intersection over union, exact for circles that cross, are nested or lie apart.
CIRCLEDET_API double circle_iou(const Circle& a, const Circle& b);

/// The common part of two boxes, which has no area if they lie apart.
CIRCLEDET_API Box intersection(const Box& a, const Box& b);

/// Intersection over union of two boxes.
CIRCLEDET_API double box_iou(const Box& a, const Box& b);

/// The smallest box that holds the circle.
CIRCLEDET_API Box bounding_square(const Circle& circle);

/// The circle that a box stands for. Its diameter is the mean of the sides. A side that the frame has
/// shortened does not count: the circle then takes the other side and reaches past the frame. An edge
/// within `tolerance` pixels of the frame's edge is taken to be cut by it.
CIRCLEDET_API Circle circle_from_box(const Box& box, const Box& frame, double tolerance = 1);

/// Keeps one detection for each object, best first: a detection goes if a better one that was kept
/// overlaps it by more than `max_iou`, whatever their classes. Takes O(n log n) time.
CIRCLEDET_API std::vector<Detection> suppress(std::vector<Detection> detections, double max_iou);

}  // namespace circledet
