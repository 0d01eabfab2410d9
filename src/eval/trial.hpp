#pragma once

#include "circledet/evaluate.hpp"
#include "eval/contender.hpp"

namespace circledet {

/// Picks the photos to score and to tune on, and fills in the evaluation's split, counts and notes. With
/// models, photos that cannot be read are left out, and so are those that trained any of them.
Trial plan_trial(const Dataset& dataset, const EvalOptions& options, Evaluation& evaluation);

}  // namespace circledet
