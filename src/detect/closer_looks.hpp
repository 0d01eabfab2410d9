#pragma once

#include <vector>

#include "detect/tiles.hpp"

namespace circledet {

/// How many times a closer look enlarges.
inline constexpr double closer_look_zoom = 2;

/// Small tiles around the objects that were `found` too small to be sure of, for an image that is too large
/// to enlarge whole. It was searched at `scale`, in the network's pixels for each of its own. They take at
/// most three frames of 512 × 512. `threshold` is the model's own.
std::vector<Tile> plan_closer_looks(cv::Size image, double scale, std::vector<Detection> found,
                                    double threshold);

}  // namespace circledet
