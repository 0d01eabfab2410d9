#pragma once

#include "circledet/dataset.hpp"
#include "io/image.hpp"

namespace circledet {

/// Where a user would look for a photo: for one that was unpacked, such as /data/set.zip/images/a.jpg.
inline std::filesystem::path origin_of(const Photo& photo) {
    return photo.scratch ? "/" / photo.file.lexically_relative(*photo.scratch) : photo.file;
}

/// read_reduced for a set's photo. Never opens one that reading the set did not find.
inline ReducedImage read_photo(const Photo& photo, int longer_side) {
    if (!photo.readable) throw Error(photo.file.string() + ": the photo is missing or broken");
    return read_reduced(photo.file, longer_side);
}

}  // namespace circledet
