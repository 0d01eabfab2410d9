#pragma once

#include <filesystem>
#include <memory>

#include "circledet/dataset.hpp"
#include "dataset/formats/formats.hpp"

namespace circledet {

/// Finds each photo, brings its shapes into the frame that a viewer shows, and makes circles and classes
/// of them. Folder and file names below the set's root give the splits that the format does not.
Dataset assemble(RawSet raw, const SetFiles& files, const ReadOptions& options);

}  // namespace circledet
