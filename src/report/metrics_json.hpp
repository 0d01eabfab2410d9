#pragma once

#include <string>

#include "circledet/evaluate.hpp"

namespace circledet {

/// The text of metrics.json.
std::string to_json(const Evaluation& evaluation);

}  // namespace circledet
