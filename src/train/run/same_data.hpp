#pragma once

#include <string>
#include <vector>

#include "train/samples/photo_store.hpp"

// A resumed run must go on with the data that it began on. Checkpoints store these hashes.

namespace circledet {

/// Of the training photos and their labels.
std::string fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes);

/// Scores also depend on the labels' boxes, and on which objects need not be found.
std::string val_fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes);

}  // namespace circledet
