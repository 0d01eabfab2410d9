#pragma once

#include <array>
#include <cstdint>

#include "heads/head_types.hpp"

namespace circledet {

/// What a heatmap head measures of an object: the circle's radius, or the width and height of its box.
enum class Outline : std::uint8_t { circle, box };

/// An object as a head measures it, in pixels.
struct Extent {
    Outline outline = Outline::circle;
    double x = 0;  ///< Of the centre.
    double y = 0;
    std::array<double, 2> lengths{};  ///< The first length_count() of these count.

    [[nodiscard]] double radius() const {
        return outline == Outline::box ? (lengths[0] + lengths[1]) / 4 : lengths[0];
    }
};

constexpr int length_count(Outline outline) {
    return outline == Outline::box ? 2 : 1;
}

/// The part of an object that its photo shows.
Box visible_part(const CropObject& object, Outline outline);

/// What a label teaches of the place where it lies.
enum class Lesson : std::uint8_t { background, none, object };

/// Objects below the smallest size are background. Crowds, slivers and objects of doubtful size teach
/// nothing.
Lesson lesson_of(const CropObject& object, Outline outline, const LossConfig& loss);

/// A circle is the whole object's; a box is that of the visible part.
Extent extent_of(const CropObject& object, Outline outline);

/// Gives a detection its circle and, from a box, its box. A box that ends within `tolerance` of the image's
/// edge is taken to be cut by it.
void set_shape(Detection& detection, const Extent& extent, InputSize image, double tolerance);

}  // namespace circledet
