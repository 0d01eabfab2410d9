#pragma once

#include <vector>

namespace circledet {

/// Pairs rows with columns so that the sum of the gains is the greatest, by the Hungarian method. Returns
/// each row's column, or -1 where it has none with a gain above zero.
std::vector<int> best_assignment(const std::vector<std::vector<double>>& gains);

}  // namespace circledet
