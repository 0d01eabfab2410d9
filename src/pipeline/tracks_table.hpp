#pragma once

#include <string>
#include <string_view>

#include "pipeline/run_facts.hpp"

// The text of tracks.csv, which has a row for each counted fruit.

namespace circledet {

inline constexpr std::string_view first_track_columns = "sequence,id,class";

/// The rest of the header line.
std::string further_track_columns(const RunFacts& run);

/// `best_image` is the photo or video that has its best view.
std::string track_row(const FruitRecord& record, const std::string& sequence, const std::string& best_image,
                      const RunFacts& run);

}  // namespace circledet
