#pragma once

#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/pipeline.hpp"

namespace circledet {

/// What a finding is called in pictures and tables: its id when tracking, or else its place in the image's,
/// from 1.
inline int number_of(const ImageResult& result, std::size_t index) {
    return result.findings[index].id.value_or(static_cast<int>(index) + 1);
}

/// With depth, a marker or a fixed scale.
inline std::optional<double> diameter_mm_of(const Finding& finding) {
    return finding.sphere ? finding.sphere->diameter_mm : finding.diameter_mm;
}

/// Draws the findings and their counts on their 8-bit BGR image, which may be a reduced copy. `names` are
/// `result.classes` in ASCII.
void annotate(cv::Mat& image, const ImageResult& result, const std::vector<std::string>& names);

}  // namespace circledet
