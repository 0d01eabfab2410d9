#include "model/network.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "circledet/error.hpp"

namespace circledet {

std::int64_t WeightSlot::count() const {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

std::vector<WeightSlot> weight_slots(const Network& network) {
    using Role = WeightSlot::Role;
    std::vector<WeightSlot> slots;
    std::set<std::string> seen;
    const auto add = [&](WeightSlot slot) {
        if (seen.insert(slot.name).second) slots.push_back(std::move(slot));
    };
    for (int i = 0; std::cmp_less(i, network.size()); ++i) {
        const Layer& layer = network[i];
        if (layer.name.empty()) continue;
        const int fan = network[layer.inputs[0]].channels / layer.groups;
        if (layer.op == Op::layer_norm) {
            add({layer.name + ".weight", {layer.channels}, Role::gain, i});
        } else if (layer.op == Op::linear) {
            add({layer.name + ".weight", {fan, layer.channels}, Role::kernel, i});
        } else {
            add({layer.name + ".weight", {layer.channels, fan, layer.kernel, layer.kernel}, Role::kernel, i});
        }
        if (layer.op == Op::patches) {
            add({layer.name + ".position", {1, layer.channels, layer.grid, layer.grid}, Role::bias, i});
            add({layer.name + ".token", {1, 1, layer.channels}, Role::bias, i});
        }
        if (layer.bias) add({layer.name + ".bias", {layer.channels}, Role::bias, i});
        if (layer.norm.empty()) continue;
        add({layer.norm + ".weight", {layer.channels}, Role::gain, i});
        add({layer.norm + ".bias", {layer.channels}, Role::bias, i});
        add({layer.norm + ".running_mean", {layer.channels}, Role::mean, i});
        add({layer.norm + ".running_var", {layer.channels}, Role::variance, i});
    }
    return slots;
}

std::int64_t parameter_count(const Network& network) {
    std::int64_t count = 0;
    for (const WeightSlot& slot : weight_slots(network)) count += slot.learned() ? slot.count() : 0;
    return count;
}

void check_layers(const Network& network) {
    if (network.size() < 2 || network[0].op != Op::input || !network[0].name.empty())
        throw Error("the layer list has no input");
    if (network.back().output.empty()) throw Error("the layer list does not end in an output");
    for (int i = 1; std::cmp_less(i, network.size()); ++i) {
        const Layer& layer = network[i];
        const std::size_t needed =
            layer.op == Op::add || layer.op == Op::multiply || layer.op == Op::token_map ? 2 : 1;
        const bool wired = layer.inputs.size() >= needed && std::ranges::all_of(layer.inputs, [&](int input) {
                               return input >= 0 && input < i;
                           });
        const auto [least, most] =
            std::minmax({layer.channels, layer.kernel, layer.stride, layer.groups, layer.grid});
        if (!wired || least < 1 || most > 16384) throw Error("layer " + std::to_string(i) + " is malformed");
    }
}

void check_network(const Network& network, const Weights& weights) {
    check_layers(network);
    for (const WeightSlot& slot : weight_slots(network)) {
        const auto found = weights.find(slot.name);
        if (found == weights.end()) throw Error("the tensor " + slot.name + " is missing");
        if (found->second.shape != slot.shape ||
            std::cmp_not_equal(found->second.values.size(), slot.count())) {
            throw Error("the tensor " + slot.name + " has the wrong shape");
        }
    }
}

}  // namespace circledet
