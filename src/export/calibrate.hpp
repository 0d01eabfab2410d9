#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/model.hpp"
#include "model/ranges.hpp"

namespace circledet {

/// BGR images, read as they are needed.
struct Images {
    std::size_t count = 0;
    std::function<cv::Mat(std::size_t)> read;
};

/// Runs a model in float, and returns for each image the extremes and the mean of every channel.
std::vector<Ranges> observe(const Model& model, const Images& images, int threads);

/// One layer's mean over all that was observed, for each channel.
std::vector<float> mean_of(const std::vector<Ranges>& observed, std::size_t layer);

/// Ranges that also hold for photos in other light than these.
Ranges ranges_over(const Model& model, const Images& images, int threads);

/// Those ranges, with the corrections of the outputs. The native engine must be able to run the model.
Ranges calibrate(const Model& model, const Images& images, int threads);

/// A model file's bytes with these ranges in place of any others, and nothing else changed.
std::string with_ranges(const std::string& file, const Ranges& ranges);

inline constexpr std::size_t most_calibration_photos = 64;

/// Ranges are stored only if they cost less AP50 than this, as a share.
inline constexpr double most_ap50_lost = 0.005;

/// The sizes over which that cost is averaged. On a few hundred objects at one size, any rounding moves AP50
/// by half a point either way, and chance would decide.
std::vector<int> sizes_to_compare(int working_size);

}  // namespace circledet
