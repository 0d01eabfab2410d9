#pragma once

#include <filesystem>

#include "circledet/dataset.hpp"
#include "dataset/formats/raw_set.hpp"
#include "dataset/photo_finder.hpp"

namespace circledet {

/// Finds each photo, brings its shapes into the frame that a viewer shows, and makes circles and classes
/// of them. Folder and file names below `root` give the splits that the format does not.
Dataset assemble(RawSet raw, const std::filesystem::path& root, const PhotoFinder& finder,
                 const ReadOptions& options);

}  // namespace circledet
