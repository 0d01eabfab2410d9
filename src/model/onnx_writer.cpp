#include "model/onnx_writer.hpp"

#include "base/files.hpp"
#include "model/onnx_graph.hpp"

namespace circledet {

std::string to_onnx(const Model& model, PixelType pixels) {
    OnnxGraph graph(pixels);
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
        if (layer.op == Op::patches)
            inputs.insert(inputs.end(), {weight(layer.name + ".position"), weight(layer.name + ".token")});
        std::string value = graph.operation(layer, inputs);
        if (!layer.norm.empty()) {
            // The operator's default epsilon is batch_norm_epsilon.
            value = graph.node("BatchNormalization",
                               {value, weight(layer.norm + ".weight"), weight(layer.norm + ".bias"),
                                weight(layer.norm + ".running_mean"), weight(layer.norm + ".running_var")});
        }
        values.push_back(graph.activation(layer, value));
        if (!layer.output.empty()) graph.output(values.back(), layer.output, layer.channels);
    }
    return graph.serialise(model_metadata(model));
}

std::string to_onnx_with_all_outputs(Model model) {
    for (std::size_t i = 0; i < model.network.size(); ++i)
        model.network[i].output = "layer" + std::to_string(i);
    return to_onnx(model);
}

void write_model(const Model& model, const fs::path& file) {
    write_file(file, to_onnx(model), Durability::synced);
}

}  // namespace circledet
