#include "heads/hard_examples.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace circledet {

std::vector<std::size_t> hard_examples(std::span<const Example> examples, int least_negatives) {
    constexpr double same_iou = 0.99;
    constexpr std::size_t most_examples = 3000;
    constexpr int negatives_for_positive = 3;

    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < examples.size(); ++i) {
        const Example& each = examples[i];
        // What a diverging network gives cannot be sorted.
        if ((each.positive || each.negative) && std::isfinite(each.loss + each.predicted.x0))
            order.push_back(i);
    }
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return examples[i].loss; });

    std::vector<std::size_t> chosen;
    std::vector<std::size_t> negatives;
    std::multimap<double, Box> by_left;
    for (const std::size_t i : order) {
        if (by_left.size() == most_examples) break;
        const Box& box = examples[i].predicted;
        const double slack = box.width() * (1 / same_iou - 1);
        const auto same = [&](const auto& earlier) { return box_iou(earlier.second, box) > same_iou; };
        if (std::any_of(by_left.lower_bound(box.x0 - slack), by_left.upper_bound(box.x0 + slack), same))
            continue;
        by_left.emplace(box.x0, box);
        (examples[i].positive ? chosen : negatives).push_back(i);
    }
    const auto wanted =
        std::max<std::ptrdiff_t>(negatives_for_positive * std::ssize(chosen), least_negatives);
    chosen.insert(chosen.end(), negatives.begin(),
                  negatives.begin() + std::min(wanted, std::ssize(negatives)));
    return chosen;
}

}  // namespace circledet
