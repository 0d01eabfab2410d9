#include "model/model.hpp"

#include <cstring>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/layer_json.hpp"
#include "model/onnx_reader.hpp"

namespace circledet {
namespace {

constexpr const char* network_key = "circledet.network";
constexpr const char* config_key = "circledet.config";
constexpr const char* trained_on_key = "circledet.trained_on";

}  // namespace

Metadata model_metadata(const Model& model) {
    return {{model_info_key, to_metadata(model.info)},
            {network_key, layers_to_json(model.network).dump()},
            {config_key, model.config},
            {trained_on_key, Json(model.trained_on).dump()}};
}

Model model_from_metadata(const Metadata& metadata) {
    const auto text = [&](const char* key) { return metadata.contains(key) ? metadata.at(key) : ""; };
    Model model{.info = parse_model_info(text(model_info_key)), .config = text(config_key)};
    try {
        model.network = layers_from_json(parse_json(text(network_key)));
        model.trained_on = parse_json(text(trained_on_key));
    } catch (const Json::exception& error) {
        throw Error(std::string("the model's metadata is damaged: ") + error.what());
    }
    return model;
}

Model from_onnx(std::string_view bytes) {
    return from_onnx(parse_onnx(bytes));
}

Model from_onnx(const OnnxContent& content) {
    Model model = model_from_metadata(content.metadata);
    if (content.metadata.contains(quantised_key)) return model;

    Weights stored;
    for (const auto& [name, tensor] : content.float_tensors) {
        Tensor& weight =
            stored[name] = {tensor.shape, std::vector<float>(tensor.bytes.size() / sizeof(float))};
        if (!weight.values.empty())
            std::memcpy(weight.values.data(), tensor.bytes.data(), weight.values.size() * sizeof(float));
    }
    check_network(model.network, stored);
    for (const WeightSlot& slot : weight_slots(model.network))
        model.weights.insert(stored.extract(slot.name));
    return model;
}

std::string read_model_file(const fs::path& file) {
    if (!fs::is_regular_file(file)) throw Error(file.string() + ": no such model file");
    return read_file(file);
}

Model read_model(const fs::path& file) {
    const std::string bytes = read_model_file(file);
    return about(file, [&] { return from_onnx(bytes); });
}

Model read_float_model(const fs::path& file) {
    Model model = read_model(file);
    if (model.weights.empty())
        throw Error(file.string() + ": this is an int8 model; use the model that it was made from");
    return model;
}

Model read_model_metadata(const fs::path& file) {
    const std::string bytes = read_model_file(file);
    return about(file, [&] { return model_from_metadata(parse_onnx(bytes).metadata); });
}

}  // namespace circledet
