#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "dataset/tools/tile.hpp"

namespace circledet {

/// Saves a frame of each video every `seconds` into a new folder, under names that record their source.
WriteSummary extract_frames(const std::vector<std::string>& videos, double seconds,
                            const std::filesystem::path& folder);

}  // namespace circledet
