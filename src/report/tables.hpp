#pragma once

#include "circledet/evaluate.hpp"
#include "report/page.hpp"

// The tables of an evaluation, for the page and the terminal alike. One that does not apply has only its
// header.

namespace circledet {

/// What was scored and how, in a sentence.
std::string describe(const Evaluation& evaluation);

Table comparison_table(const Evaluation& evaluation);
Table difference_table(const Evaluation& evaluation);
Table overlap_table(const Evaluation& evaluation);
Table every_class_table(const Evaluation& evaluation);
Table threshold_table(const Evaluation& evaluation);
Table no_threshold_table(const Evaluation& evaluation);
Table ap_table(const Evaluation& evaluation);
Table error_table(const Evaluation& evaluation);
Table class_table(const EvalResult& result);
Table confusion_table(const EvalResult& result, const std::vector<std::string>& classes);
/// The results side by side, for the slice of this index.
Table slice_table(const Evaluation& evaluation, std::size_t slice);

}  // namespace circledet
