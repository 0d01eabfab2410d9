#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// One anchor of a crop, as the network now sees it.
struct Example {
    Box predicted;
    float loss = 0;  ///< Of its classes.
    bool positive = false;
    bool negative = false;
};

/// SSD's hard-negative mining: the indices of the examples to learn from. Going from the hardest down, and
/// skipping boxes that all but equal an earlier one, these are the positives and three negatives for each.
std::vector<std::size_t> hard_examples(std::span<const Example> examples, int least_negatives);

}  // namespace circledet
