#pragma once

#include <string>
#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/stage.hpp"

// Colours are BGR. They show well on foliage, and differ in lightness too.

namespace circledet {

cv::Scalar stage_colour(RipenessStage stage);

/// A class that is named for a stage, such as "unripe" or "half_ripened", has that stage's colour. The others
/// have colours that no fruit has.
std::vector<cv::Scalar> class_colours(const std::vector<std::string>& classes);

}  // namespace circledet
