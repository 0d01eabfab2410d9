#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/dataset.hpp"

// Checking and preparing sets. Each call that writes needs a new or empty `folder`, and never changes its
// input. A `format` is one of writable_formats().

namespace circledet {

struct SplitSummary {
    int images = 0;
    int objects = 0;
    int unlabelled = 0;  ///< Images with no object.
    std::vector<int> by_class;
};

struct Spread {
    double least = 0;
    double median = 0;
    double most = 0;
};

struct SetReport {
    std::string format;
    std::vector<std::string> classes;
    std::map<std::string, SplitSummary> splits;  ///< Photos of no split are under "unsplit".
    Spread width;
    Spread height;
    Spread diameter;
    std::vector<Problem> problems;
};

/// Counts a set, and adds to the problems of reading it those that take the pixels or the whole set to see.
CIRCLEDET_API SetReport check_dataset(const Dataset& dataset);

CIRCLEDET_API std::string to_json(const SetReport& report);

/// The counts and the problems, for a terminal.
CIRCLEDET_API std::string summary_table(const SetReport& report);

/// The names of the formats that can be written.
CIRCLEDET_API std::vector<std::string> writable_formats();

struct WriteSummary {
    std::size_t written = 0;  ///< Photos.
    std::vector<std::string> remarks;
    std::vector<std::string> failures;  ///< One for each input that could not be read.
};

/// write_dataset(), with a count of the photos.
CIRCLEDET_API WriteSummary convert_dataset(const Dataset& dataset, const std::string& format,
                                           const std::filesystem::path& folder);

/// Writes a copy with the new splits of assign_splits().
CIRCLEDET_API WriteSummary split_dataset(Dataset dataset, const SplitOptions& options,
                                         const std::string& format, const std::filesystem::path& folder);

/// The defaults are the benchmark paper's.
struct TileOptions {
    int size = 300;
    double overlap = 0.2;  ///< The least share of a tile that its neighbour also shows.
};

/// Cuts each photo into tiles, which keep its split. Every object that shows in a tile is labelled there with
/// its whole circle, and is marked difficult if less than a quarter of it shows.
CIRCLEDET_API WriteSummary tile_dataset(const Dataset& dataset, const TileOptions& options,
                                        const std::string& format, const std::filesystem::path& folder);

/// Saves a frame of each video every `seconds`, under names that record their source.
CIRCLEDET_API WriteSummary extract_frames(const std::vector<std::string>& videos, double seconds,
                                          const std::filesystem::path& folder);

/// Saves each photo with its labels drawn on it.
CIRCLEDET_API WriteSummary draw_dataset(const Dataset& dataset, const std::filesystem::path& folder);

/// Writes a page to print, as PDF, SVG or PNG, with the marker that MarkerPlane finds. Its black square is 10
/// to 500 mm wide; up to 150 mm it fits A4 and Letter.
CIRCLEDET_API void write_marker_page(double size_mm, const std::filesystem::path& file);

struct SceneOptions {
    cv::Size size{384, 288};  ///< Each side from 32 to 4096.
    int fruit = 7;            ///< On average; from 1 to 1000.
    double min_radius = 9;
    double max_radius = 36;
};

/// Draws `count` greenhouse scenes, and writes them as a set with train, val and test splits. Their truth is
/// exact, and has the attributes `occlusion` and `lighting`.
CIRCLEDET_API void write_scenes(const SceneOptions& options, int count, std::uint64_t seed,
                                const std::string& format, const std::filesystem::path& folder);

}  // namespace circledet
