#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"

namespace circledet {

/// The defaults are the benchmark paper's.
struct TileOptions {
    int size = 300;
    double overlap = 0.2;  ///< The least share of a tile that its neighbour also shows.
};

/// What became of a set's photos in a command that writes.
struct WriteSummary {
    std::size_t written = 0;
    std::vector<std::string> remarks;
    std::vector<std::string> failures;  ///< One for each photo that could not be read.
};

/// Cuts each photo into tiles, which keep its split. Every object that shows in a tile is labelled there with
/// its whole circle, and is marked difficult if less than a quarter of it shows.
WriteSummary tile_dataset(const Dataset& dataset, const TileOptions& options, const std::string& format,
                          const std::filesystem::path& folder);

}  // namespace circledet
