#pragma once

#include <vector>

#include "circledet/evaluate.hpp"
#include "eval/matching.hpp"

namespace circledet {

/// Each figure's value in each of 1,000 resamples of the photos.
struct Resampled {
    std::vector<double> precision;
    std::vector<double> recall;
    std::vector<double> f1;
    std::vector<double> ap50;
};

/// The resamples depend only on the number of samples, so those of two detectors are paired.
Resampled resample(const std::vector<Sample>& samples, const Matching& matching, double threshold);

Intervals intervals(const Resampled& figures);

/// Of `figures` minus `baseline`.
Intervals difference(Resampled figures, const Resampled& baseline);

}  // namespace circledet
