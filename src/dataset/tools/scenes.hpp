#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "base/random.hpp"
#include "circledet/dataset_tools.hpp"

// Drawn greenhouse scenes, for demonstrations and tests: their truth is exact, and includes what no real
// set marks.

namespace circledet {

struct Scene {
    cv::Mat image;
    /// Class 0 is "ripe" and 1 is "unripe". Each has the attributes `occlusion`, the share of it that is
    /// hidden, and `lighting`, which is sunlight or shade.
    std::vector<Label> labels;
};

Scene draw_scene(const SceneOptions& options, Random& random);

}  // namespace circledet
