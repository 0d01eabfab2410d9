#pragma once

#include <functional>
#include <vector>

#include "circledet/detector.hpp"
#include "detect/tiles.hpp"
#include "model/model_info.hpp"

namespace circledet {

/// One pass of the network over a tile of `image`: the peaks from `threshold`, in that image's pixels.
using SearchTile = std::function<std::vector<Detection>(const cv::Mat& image, const Tile&, double threshold)>;

/// Searches an image at the scales that it needs, for the objects that score at least `threshold`. The
/// results may still overlap. Adds to `times` all but the passes.
std::vector<Detection> search_scales(const cv::Mat& image, const ModelInfo& info, double threshold,
                                     const SearchTile& search, StageTimes& times);

/// The heatmap of a tile of `image`.
using MapTile = std::function<cv::Mat(const cv::Mat& image, const Tile&)>;

/// The highest score at each place, over the scales that are planned for the image.
cv::Mat heatmap_of_scales(const cv::Mat& image, const ModelInfo& info, const MapTile& map);

}  // namespace circledet
