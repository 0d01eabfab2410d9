#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "base/random.hpp"
#include "circledet/dataset.hpp"

// Drawn greenhouse scenes, for demonstrations and tests: their truth is exact, and includes what no real
// set marks.

namespace circledet {

struct SceneOptions {
    cv::Size size{384, 288};
    int fruit = 7;  ///< On average.
    double min_radius = 9;
    double max_radius = 36;
};

struct Scene {
    cv::Mat image;
    /// Class 0 is "ripe" and 1 is "unripe". Each has the attributes `occlusion`, the share of it that is
    /// hidden, and `lighting`, which is sunlight or shade.
    std::vector<Label> labels;
};

Scene draw_scene(const SceneOptions& options, Random& random);

/// Writes `count` scenes as a set with train, val and test splits.
void write_scenes(const SceneOptions& options, int count, std::uint64_t seed, const std::string& format,
                  const std::filesystem::path& folder);

}  // namespace circledet
