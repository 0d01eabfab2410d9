#include "heads/outline.hpp"

namespace circledet {

Box visible_part(const CropObject& object, Outline outline) {
    const bool drawn_box = outline == Outline::box || object.crowd;
    return intersection(drawn_box ? object.box : bounding_square(object.circle), object.frame);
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
