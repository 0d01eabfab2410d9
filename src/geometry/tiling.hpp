#pragma once

#include <algorithm>
#include <vector>

namespace circledet {

/// Where tiles start along one axis: the fewest that cover `length` and share at least `overlap` pixels,
/// evenly spread. `overlap` must be less than `tile`.
inline std::vector<int> tile_starts(int length, int tile, int overlap) {
    if (length <= tile) return {0};
    const long long travel = length - tile;
    const long long steps = (travel + tile - overlap - 1) / (tile - overlap);
    std::vector<int> starts;
    for (long long i = 0; i <= steps; ++i) starts.push_back(static_cast<int>(travel * i / steps));
    return starts;
}

}  // namespace circledet
