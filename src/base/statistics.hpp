#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace circledet {

/// The value below which `share` of the values lie, interpolated; 0 if there are none.
inline double quantile(std::vector<double> values, double share) {
    if (values.empty()) return 0;
    std::ranges::sort(values);
    const double position = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                     position - std::floor(position));
}

/// `part` / `whole`, or 0 if there is no whole.
template <class Part, class Whole>
double ratio(Part part, Whole whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace circledet
