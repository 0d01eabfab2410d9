#include "heads/change_classes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "heads/head.hpp"

namespace circledet {
namespace {

/// For each new output map, the old maps that it is the mean of.
std::vector<std::vector<int>> map_sources(const ModelInfo& old, const std::vector<std::string>& classes) {
    std::vector<std::vector<int>> sources;
    int first = 0;
    for (const MapGroup& group : map_groups(head_of(old))) {
        for (int i = 0; i < (group.by_class ? std::ssize(classes) : group.count); ++i) {
            const std::ptrdiff_t own =
                group.by_class ? std::ranges::find(old.classes, classes[i]) - old.classes.begin() : i;
            std::vector<int>& maps = sources.emplace_back();
            for (int map = 0; map < group.count; ++map) {
                if (map == own || own == group.count) maps.push_back(first + map);
            }
        }
        first += group.count;
    }
    return sources;
}

/// Rebuilds a head's tensor, whose first row writes the map `first`, with a row for each of `sources`.
void remap_rows(Tensor& tensor, const std::vector<std::vector<int>>& sources, int first) {
    const std::size_t width = tensor.values.size() / tensor.shape[0];
    std::vector<float> values(sources.size() * width);
    for (std::size_t row = 0; row < sources.size(); ++row) {
        for (const int source : sources[row]) {
            for (std::size_t i = 0; i < width; ++i) {
                values[row * width + i] +=
                    tensor.values.at((source - first) * width + i) / static_cast<float>(sources[row].size());
            }
        }
    }
    tensor.shape[0] = static_cast<std::int64_t>(sources.size());
    tensor.values = std::move(values);
}

}  // namespace

void change_classes(Model& model, const std::vector<std::string>& classes) {
    const std::vector<std::vector<int>> sources = map_sources(model.info, classes);
    int first = 0;
    std::map<std::string, int> widths;  // Layers of one name share their weights.
    for (Layer& layer : model.network) {
        if (widths.contains(layer.name)) layer.channels = widths.at(layer.name);
        if (!layer.head || widths.contains(layer.name)) continue;
        std::vector<std::vector<int>> own;
        std::ranges::copy_if(sources, std::back_inserter(own), [&](const std::vector<int>& maps) {
            return maps[0] >= first && maps[0] < first + layer.channels;
        });
        remap_rows(model.weights.at(layer.name + ".weight"), own, first);
        remap_rows(model.weights.at(layer.name + ".bias"), own, first);
        first += std::exchange(layer.channels, static_cast<int>(own.size()));
        widths[layer.name] = layer.channels;
    }
    if (model.network.back().op == Op::concat)
        model.network.back().channels = static_cast<int>(sources.size());
    model.info.classes = classes;
}

}  // namespace circledet
