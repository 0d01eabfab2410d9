#include "model/onnx.hpp"

#include <bit>
#include <cstring>

#include "circledet/error.hpp"
#include "model/onnx_graph.hpp"

namespace circledet {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX and safetensors files are little-endian");

/// Adds the layers, and returns the name of each one's result.
std::vector<std::string> add_layers(OnnxGraph& graph, const Model& model) {
    const auto weight = [&](const std::string& name) {
        const Tensor& tensor = model.weights.at(name);
        return graph.constant(name, tensor.shape, tensor.values);
    };
    std::vector<std::string> values;
    for (const Layer& layer : model.network) {
        std::vector<std::string> inputs;
        inputs.reserve(layer.inputs.size() + 2);
        for (const int input : layer.inputs) inputs.push_back(values[input]);
        if (!layer.name.empty()) inputs.push_back(weight(layer.name + ".weight"));
        if (layer.bias) inputs.push_back(weight(layer.name + ".bias"));
        std::string value = graph.operation(layer, inputs);
        if (!layer.norm.empty()) {
            // The operator's default epsilon is batch_norm_epsilon.
            value = graph.node("BatchNormalization",
                               {value, weight(layer.norm + ".weight"), weight(layer.norm + ".bias"),
                                weight(layer.norm + ".running_mean"), weight(layer.norm + ".running_var")});
        }
        values.push_back(layer.relu ? graph.node("Relu", {value}) : value);
    }
    return values;
}

}  // namespace

std::string to_onnx(const Model& model) {
    OnnxGraph graph;
    graph.output(add_layers(graph, model).back(), output_name, model.network.back().channels);
    return graph.serialise(model_metadata(model));
}

std::string to_onnx_with_all_outputs(const Model& model) {
    OnnxGraph graph;
    const std::vector<std::string> values = add_layers(graph, model);
    for (std::size_t i = 0; i < values.size(); ++i) {
        graph.output(values[i], "layer" + std::to_string(i), model.network[i].channels);
    }
    return graph.serialise({});
}

Model from_onnx(const std::string& bytes) {
    onnx::ModelProto proto;
    if (!proto.ParseFromString(bytes)) throw Error("not a whole ONNX model");
    Metadata metadata;
    for (const auto& entry : proto.metadata_props()) metadata[entry.key()] = entry.value();
    Model model = model_from_metadata(metadata);
    if (metadata.contains(quantised_key)) return model;

    Weights stored;
    for (const onnx::TensorProto& tensor : proto.graph().initializer()) {
        const std::size_t count = tensor.raw_data().size() / sizeof(float);
        if (tensor.data_type() != onnx::TensorProto::FLOAT || count == 0) continue;
        Tensor& weight = stored[tensor.name()];
        weight = {{tensor.dims().begin(), tensor.dims().end()}, std::vector<float>(count)};
        std::memcpy(weight.values.data(), tensor.raw_data().data(), count * sizeof(float));
    }
    check_network(model.network, stored);
    for (const WeightSlot& slot : weight_slots(model.network))
        model.weights.insert(stored.extract(slot.name));
    return model;
}

}  // namespace circledet
