#pragma once

#include <string_view>

#include "dataset/formats/raw_set.hpp"
#include "dataset/formats/yolo_names.hpp"

namespace circledet {

/// Whether a text begins with a class number and four or more numbers.
bool holds_yolo_rows(std::string_view head);

/// Adds the rows of `photo.labels` to it. With `keypoints`, each is a box that other values follow.
void read_yolo_rows(RawPhoto& photo, const ClassNames& names, bool keypoints, RawSet& set);

}  // namespace circledet
