#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dataset/formats/raw_set.hpp"
#include "dataset/path_index.hpp"

namespace circledet {

/// Where a label file's photo is.
struct Place {
    std::filesystem::path file;  ///< Empty if it was not found.
    std::string cause;           ///< Why it was not.
    /// Another entry that has the better claim to this very photo, if there is one.
    std::optional<std::size_t> outranked_by;
};

/// Finds the photo of each entry. Paths in label files are often stale or from another machine, so a namesake
/// among `photos` may stand in for one, unless something says that it is another photo.
std::vector<Place> find_photos(const std::vector<RawPhoto>& entries,
                               const std::vector<std::filesystem::path>& photos);

}  // namespace circledet
