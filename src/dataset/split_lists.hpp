#pragma once

#include "dataset/formats/formats.hpp"

namespace circledet {

/// Gives splits to a set with a label file for each photo, from the lists of names in ImageSets/Main, as
/// Pascal VOC has them, or in a folder called ImageSets, sets or splits. A listed name without a label file
/// is a photo of nothing.
void apply_split_lists(const SetFiles& files, RawSet& set);

}  // namespace circledet
