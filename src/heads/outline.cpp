#include "heads/outline.hpp"

#include <algorithm>
#include <cmath>

namespace circledet {

Box visible_part(const CropObject& object, Outline outline) {
    const bool drawn_box = outline == Outline::box || object.crowd;
    return intersection(drawn_box ? object.box : bounding_square(object.circle), object.frame);
}

Lesson lesson_of(const CropObject& object, Outline outline, const LossConfig& loss) {
    const Circle& circle = object.circle;
    const Box seen = visible_part(object, outline);
    if (seen.area() == 0 || (!object.crowd && 2 * circle.radius < loss.min_diameter))
        return Lesson::background;
    const bool sliver =
        std::min(seen.width(), seen.height()) < 0.3 * circle.radius ||
        std::hypot((seen.x0 + seen.x1) / 2 - circle.x, (seen.y0 + seen.y1) / 2 - circle.y) > circle.radius;
    // Next to the smallest size, neither answer is wrong.
    return object.crowd || sliver || 2 * circle.radius < 1.3 * loss.min_diameter ? Lesson::none
                                                                                 : Lesson::object;
}

Extent extent_of(const CropObject& object, Outline outline) {
    if (outline == Outline::circle)
        return {outline, object.circle.x, object.circle.y, {object.circle.radius}};
    const Box seen = visible_part(object, outline);
    return {outline, (seen.x0 + seen.x1) / 2, (seen.y0 + seen.y1) / 2, {seen.width(), seen.height()}};
}

void set_shape(Detection& detection, const Extent& extent, InputSize image, double tolerance) {
    const auto& [outline, x, y, lengths] = extent;
    if (outline == Outline::circle) {
        detection.circle = {x, y, lengths[0]};
        return;
    }
    const Box frame{0, 0, static_cast<double>(image.width), static_cast<double>(image.height)};
    const Box box =
        intersection({x - lengths[0] / 2, y - lengths[1] / 2, x + lengths[0] / 2, y + lengths[1] / 2}, frame);
    detection.circle = circle_from_box(box, frame, tolerance);
    detection.box = box;
}

}  // namespace circledet
