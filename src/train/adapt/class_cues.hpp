#pragma once

#include "train/samples/photo_store.hpp"

namespace circledet {

/// What tells a set's classes apart, of the things that augmentation changes.
struct ClassCues {
    bool handedness = false;  ///< A mirror image is of another class.
    bool direction = false;   ///< So is a turned one.
    bool size = false;        ///< Two classes look alike, and differ in size.
};

/// Learns the classes from small patches of the labelled objects, and sees whether mirroring or turning
/// other photos' patches makes two classes trade places.
ClassCues find_class_cues(const PhotoStore& photos, int classes);

}  // namespace circledet
