#pragma once

#include <optional>

#include "circledet/pipeline.hpp"
#include "io/image.hpp"

namespace circledet {

/// Throws Error for several sources of size, or a scale that is not above 0.
void check_size_source(const PipelineOptions& options);

/// Gives the findings their `diameter_mm` by the marker or the fixed scale, if the options have one.
/// `focal_35mm` is from the photo's EXIF.
void measure_millimetres(ImageResult& result, const ReducedImage& image, std::optional<double> focal_35mm,
                         const PipelineOptions& options);

}  // namespace circledet
