#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace circledet {

/// The indices of `most` items, or all, spread evenly over `count`.
inline std::vector<std::size_t> spread_indices(std::size_t count, std::size_t most) {
    std::vector<std::size_t> indices(std::min(count, most));
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = i * count / indices.size();
    return indices;
}

/// `most` of the items, or all, spread evenly over them.
template <class Item>
std::vector<Item> spread_evenly(const std::vector<Item>& items, std::size_t most) {
    std::vector<Item> some;
    some.reserve(std::min(items.size(), most));
    for (const std::size_t i : spread_indices(items.size(), most)) some.push_back(items[i]);
    return some;
}

}  // namespace circledet
