#pragma once

#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/geometry.hpp"

// Which sizes an image is searched at. A size is the image's longer side as the network sees it.
// docs/framing.md has the reasons for the constants.

namespace circledet {

/// Diameters in the network's pixels. It sees an object best from `smallest_clear` to `largest_clear`, and
/// hardly at all beyond `smallest_seen` and `largest_seen`.
inline constexpr double smallest_seen = 14;
inline constexpr double smallest_clear = 32;
inline constexpr double largest_clear = 96;
inline constexpr double largest_seen = 384;

/// An object of an awkward size scores low, so from this share of the threshold it is evidence for a size.
inline constexpr double evidence_share = 0.8;

/// The sizes at which every image of this shape is searched, finest first.
std::vector<int> planned_sizes(cv::Size image, int working_size);

/// The sizes that are worth adding to `searched`, which gave `found`. Mostly there are none.
std::vector<int> further_sizes(cv::Size image, const std::vector<int>& searched,
                               const std::vector<Detection>& found, double threshold);

/// Whether a search at `size` leaves too little of the bound to enlarge the whole image.
bool too_large_to_enlarge(cv::Size image, int size);

/// The size at which one pass best sees objects with these diameters, in shares of the longer side.
int size_for_objects(cv::Size image, int working_size, const std::vector<double>& diameters);

/// Whether a search at up to `size` left out detail, and what it `found` does not show that to be harmless.
bool may_miss_small_objects(cv::Size image, int size, const std::vector<Detection>& found);

}  // namespace circledet
