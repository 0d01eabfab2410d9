#pragma once

#include "circledet/evaluate.hpp"
#include "report/page.hpp"

namespace circledet {

/// Adds close-ups of each result's worst mistakes. Those of all but the first are folded away.
void add_mistakes(Page& page, const Evaluation& evaluation);

}  // namespace circledet
