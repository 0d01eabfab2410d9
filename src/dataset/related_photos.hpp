#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"

// Which photos show the same scene, and so must share a split. Tiles and frames record their source in their
// names, which survive any conversion and any labelling tool.

namespace circledet {

std::string tile_name(const std::string& photo_stem, int x, int y);
std::string frame_name(const std::string& video_stem, long long frame);

/// The number of the video frame that a photo, or the photo that it is a tile of, was taken from.
std::optional<long long> frame_number(const std::filesystem::path& photo);

/// Why two photos belong together.
struct Relation {
    std::size_t first;
    std::size_t second;
    std::string reason;
};

struct Kinship {
    /// For each photo, the index of the first one of its group.
    std::vector<std::size_t> group;
    /// Enough relations to connect each group.
    std::vector<Relation> relations;
    /// The photos whose pixels could not be decoded.
    std::vector<Problem> broken;
};

/// Groups photos by their recorded source, and by a perceptual hash that sees through resizing, mirroring
/// and saving again. Decodes each photo once, small, and takes time in proportion to their number.
Kinship find_related(const std::vector<Photo>& photos);

}  // namespace circledet
