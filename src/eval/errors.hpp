#pragma once

#include <string>
#include <vector>

#include "circledet/evaluate.hpp"
#include "eval/matching.hpp"

namespace circledet {

// Each of these looks at the predictions that reach the result's threshold.

/// Fills in the centre, radius and count errors.
void measure_errors(const std::vector<Sample>& samples, const Matching& matching, EvalResult& result);

/// `matching` must be regardless of class.
void count_confusion(const std::vector<Sample>& samples, const Matching& matching, std::size_t classes,
                     EvalResult& result);

/// So must this one.
void find_worst_mistakes(const std::vector<Sample>& samples, const Matching& matching,
                         const std::vector<std::string>& classes, EvalResult& result);

}  // namespace circledet
