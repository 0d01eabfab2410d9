#include "model/ranges.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "circledet/error.hpp"

namespace circledet {
namespace {

bool is_sound(const LayerRange& range, int channels) {
    // Far beyond any trained network, and far within what a float's products can hold.
    constexpr float widest = 1e12F;
    for (const auto* values : {&range.low, &range.high, &range.mean}) {
        if (std::cmp_not_equal(values->size(), channels)) return false;
    }
    if (!range.correction.empty() && std::cmp_not_equal(range.correction.size(), channels)) return false;
    for (int c = 0; c < channels; ++c) {
        const float width = range.high[c] - range.low[c];
        if (!(range.low[c] <= 0 && range.high[c] >= 0 && width >= 1 / widest && width <= widest &&
              std::abs(range.mean[c]) <= 2 * width))
            return false;
    }
    return true;
}

}  // namespace

std::string ranges_to_text(const Ranges& ranges) {
    std::vector<std::string> layers;
    layers.reserve(ranges.size());
    for (const LayerRange& range : ranges) {
        layers.push_back(
            fmt::format(R"({{"low":[{:.3g}],"high":[{:.3g}],"mean":[{:.3g}],"correction":[{:.3g}]}})",
                        fmt::join(range.low, ","), fmt::join(range.high, ","), fmt::join(range.mean, ","),
                        fmt::join(range.correction, ",")));
    }
    return fmt::format("[{}]", fmt::join(layers, ","));
}

Ranges parse_ranges(std::string_view text, const Network& network) {
    Ranges ranges;
    try {
        for (const Json& layer : parse_json(text))
            ranges.push_back({layer.at("low"), layer.at("high"), layer.at("mean"), layer.at("correction")});
    } catch (const std::exception& error) {
        throw Error(std::string("the model's ranges are damaged: ") + error.what());
    }
    if (ranges.size() != network.size())
        throw Error(fmt::format("the model has {} layers, but ranges for {}", network.size(), ranges.size()));
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (!is_sound(ranges[i], network[i].channels))
            throw Error(fmt::format("the ranges of layer {} are damaged, or are of another network", i));
    }
    return ranges;
}

}  // namespace circledet
