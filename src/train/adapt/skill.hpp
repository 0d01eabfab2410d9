#pragma once

#include <vector>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

namespace circledet {

/// From this skill on, a model knows a set's kind of object.
inline constexpr double knowing_skill = 0.5;

/// The model's AP50, regardless of class, on a sample of the photos that have objects.
double skill_on(const Detector& detector, const std::vector<Photo>& photos);

/// What a search of the photo's file finds down to `threshold`, in the pixels of `photo`, which may be a
/// scaled copy.
std::vector<Detection> detect_in_file(const Detector& detector, const Photo& photo, double threshold);

}  // namespace circledet
