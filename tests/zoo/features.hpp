#pragma once

#include <string>

#include "detect/network_input.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"
#include "zoo/architecture.hpp"

namespace circledet {

/// That of the head which a backbone is made for.
inline Encoding encoding_for(const std::string& backbone) {
    if (backbone == "mobilenetv2" || backbone == "inceptionv2") return {"ssd", 16, true};
    if (backbone == "resnet50") return {"retina", 8, true};
    if (backbone == "resnet101") return {"retina", 4, true};
    return backbone == "csp-tiny" ? Encoding{"yolo", 16, true} : Encoding{};
}

inline Model new_model(const std::string& backbone, std::uint64_t seed = 0) {
    Model model{.info = {.classes = {"a"}, .encoding = encoding_for(backbone)}};
    model.network = build_network(backbone, false, head_of(model.info));
    model.weights = initial_weights(model.network, head_of(model.info), seed);
    return model;
}

/// The result of the last layer whose `field` has this value.
template <class Value>
Tensor last_result(Model model, Value Layer::* field, Value value, const cv::Mat& rgb) {
    while (model.network.back().*field != value) model.network.pop_back();
    model.network.back().output = "features";
    NetworkInput input;
    input.fill(rgb, ChannelOrder::rgb, rgb.size(), 32);
    std::vector<Tensor> outputs;
    open_onnxruntime(to_onnx(model), {.threads = 1})->run(input.image(), outputs);
    return outputs.at(0);
}

}  // namespace circledet
