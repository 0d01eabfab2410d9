#include "model/onnx_transformer.hpp"

#include <cmath>
#include <limits>

#include "circledet/error.hpp"

namespace circledet {
namespace {

using Ints = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

std::string sliced(OnnxGraph& graph, const std::string& value, std::int64_t axis, std::int64_t begin,
                   std::int64_t end = std::numeric_limits<std::int64_t>::max()) {
    return graph.node("Slice", {value, graph.list({begin}), graph.list({end}), graph.list({axis})});
}

/// From the image, the kernel, the bias, the position embedding and the class token.
std::string patches(OnnxGraph& graph, const Layer& layer, const Names& in) {
    const std::string map = graph.node("Conv", {in.at(0), in.at(1), in.at(2)});
    graph.attribute("strides", Ints(2, layer.kernel));
    // The operator's defaults are PyTorch's bicubic interpolation.
    const std::string position = graph.node("Resize", {in.at(3), "", "", graph.node("Shape", {map})});
    graph.attribute("mode", "cubic");
    const std::string flat = graph.reshaped(graph.node("Add", {map, position}), {1, layer.channels, -1});
    return graph.joined({in.at(4), graph.transposed(flat, {0, 2, 1})}, 1);
}

std::string self_attention(OnnxGraph& graph, const Layer& layer, const std::string& input) {
    const int width = layer.channels / layer.groups;
    const auto heads = [&](int part, const Ints& order) {
        const std::string own = sliced(graph, input, 2, part * layer.channels, (part + 1) * layer.channels);
        return graph.transposed(graph.reshaped(own, {1, -1, layer.groups, width}), order);
    };
    const std::string queries =
        graph.node("Mul", {heads(0, {0, 2, 1, 3}), graph.scalar(1 / std::sqrt(static_cast<float>(width)))});
    const std::string shares =
        graph.node("Softmax", {graph.node("MatMul", {queries, heads(1, {0, 2, 3, 1})})});
    const std::string mixed = graph.node("MatMul", {shares, heads(2, {0, 2, 1, 3})});
    return graph.reshaped(graph.transposed(mixed, {0, 2, 1, 3}), {1, -1, layer.channels});
}

std::string token_map(OnnxGraph& graph, const Layer& layer, const Names& in) {
    const std::string cells =
        graph.node("Div", {sliced(graph, graph.node("Shape", {in.at(1)}), 0, 2), graph.list({layer.stride})});
    return graph.node("Reshape", {graph.transposed(sliced(graph, in.at(0), 1, 1), {0, 2, 1}),
                                  graph.joined({graph.list({1, layer.channels}), cells}, 0)});
}

}  // namespace

std::string transformer_operation(OnnxGraph& graph, const Layer& layer, const Names& inputs) {
    switch (layer.op) {
        case Op::patches: return patches(graph, layer, inputs);
        case Op::linear:
            return graph.node("Add", {graph.node("MatMul", {inputs.at(0), inputs.at(1)}), inputs.at(2)});
        case Op::self_attention: return self_attention(graph, layer, inputs.at(0));
        case Op::token_map: return token_map(graph, layer, inputs);
        case Op::layer_norm: {
            std::string result = graph.node("LayerNormalization", inputs);
            graph.float_attribute("epsilon", layer_norm_epsilon);
            return result;
        }
        default: throw Error("not a transformer's layer");
    }
}

}  // namespace circledet
