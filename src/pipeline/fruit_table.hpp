#pragma once

#include <string>
#include <string_view>

#include "pipeline/run_facts.hpp"

// The text of fruit.csv, which has a row for each detection.

namespace circledet {

/// The columns that every release has begun with.
inline constexpr std::string_view first_fruit_columns = "image,x,y,radius,class,score";

/// The rest of the header line.
std::string further_fruit_columns(const RunFacts& run);

std::string fruit_rows(const ImageResult& result, const RunFacts& run);

}  // namespace circledet
