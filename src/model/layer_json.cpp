#include "model/layer_json.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "circledet/error.hpp"

namespace circledet {
namespace {

template <class Kind, class Names>
std::string_view name_of(Kind kind, const Names& names) {
    return std::ranges::find(names, kind, &Names::value_type::first)->second;
}

template <class Names>
auto named(const std::string& name, const Names& names, std::string_view what) {
    const auto found = std::ranges::find(names, name, &Names::value_type::second);
    if (found != names.end()) return found->first;
    throw Error(fmt::format(
        "the model has the {} \"{}\", which this release does not know; upgrade circledet", what, name));
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by their arguments' namespace.
void to_json(Json& json, Op op) {
    json = name_of(op, op_names);
}

void from_json(const Json& json, Op& op) {
    op = named(json, op_names, "layer");
}

void to_json(Json& json, Activation activation) {
    json = name_of(activation, activation_names);
}

void from_json(const Json& json, Activation& activation) {
    activation = named(json, activation_names, "activation");
}
// NOLINTEND(misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layer, op, inputs, channels, kernel, stride, groups, name,
                                                norm, bias, activation, slope, head, stage, fixed, rate, grid,
                                                output)

Json layers_to_json(const Network& network) {
    const Json defaults = Layer{};
    Json layers = Json::array();
    for (const Layer& layer : network) {
        const Json fields = layer;
        Json& stored = layers.emplace_back(Json::object());
        for (const auto& [key, value] : fields.items()) {
            if (key == "op" || value != defaults.at(key)) stored[key] = value;
        }
    }
    return layers;
}

Network layers_from_json(const Json& layers) {
    Network network;
    for (const Json& stored : layers) {
        Layer& layer = network.emplace_back(stored.get<Layer>());
        layer.op = stored.at("op");
        // Format 1 had one activation, and one output.
        if (stored.value("relu", false)) layer.activation = Activation::relu;
        if (stored.contains("relu") && network.size() == layers.size()) layer.output = "maps";
    }
    return network;
}

}  // namespace circledet
