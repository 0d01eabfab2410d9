#pragma once

#include "circledet/dataset.hpp"
#include "io/image.hpp"

namespace circledet {

/// read_reduced for a set's photo. Never opens one that reading the set did not find.
inline ReducedImage read_photo(const Photo& photo, int longer_side) {
    if (!photo.readable) throw Error(photo.file.string() + ": the photo is missing or broken");
    return read_reduced(photo.file, longer_side);
}

}  // namespace circledet
