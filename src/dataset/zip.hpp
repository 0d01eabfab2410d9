#pragma once

#include <filesystem>
#include <vector>

#include "circledet/dataset.hpp"

namespace circledet {

/// Writes a zip's files below `folder`, which must be new. Links are never made; they are returned as
/// problems. Throws Error, before it writes anything, for a path that leads out of the folder, for a
/// password, and for a zip past the limits of docs/data.md. Damage is found as it is met.
std::vector<Problem> unpack_zip(const std::filesystem::path& zip, const std::filesystem::path& folder);

}  // namespace circledet
