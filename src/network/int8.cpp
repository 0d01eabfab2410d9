#include "network/int8.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <opencv2/core.hpp>

#include "data/statistics.hpp"
#include "detect/network_input.hpp"
#include "detect/session.hpp"
#include "network/onnx.hpp"
#include "network/onnx_graph.hpp"

namespace circledet {
namespace {

/// Weights take 7 bits. With 8, a pair of products can overflow the 16-bit sum that x86 CPUs without VNNI use.
constexpr float weight_limit = 63;

/// How an activation maps to 0 to 255.
struct Grid {
    float scale = 1;
    std::uint8_t zero = 0;
};

/// Each layer's grid. Its ends are extremes that most photos reach: one outlier must not coarsen all the rest.
std::vector<Grid> calibrate(const Model& model, std::size_t count, const std::function<cv::Mat(std::size_t)>& image, int threads) {
    const Session session = Session::from_bytes(to_onnx_with_all_outputs(model), {.threads = threads});
    std::vector<std::vector<double>> lows(model.network.size());
    std::vector<std::vector<double>> highs(model.network.size());
    NetworkInput input;
    for (std::size_t i = 0; i < count; ++i) {
        const cv::Mat photo = image(i);
        input.fill(photo, ChannelOrder::bgr, scaled_size(photo.size(), model.info.working_size), model.info.size_multiple);
        const std::vector<cv::Mat> outputs = session.run_all(input.planes());
        for (std::size_t layer = 0; layer < outputs.size(); ++layer) {
            cv::minMaxIdx(outputs[layer], &lows[layer].emplace_back(), &highs[layer].emplace_back());
        }
    }
    std::vector<Grid> grids;
    for (std::size_t layer = 0; layer < lows.size(); ++layer) {
        const double low = std::min(quantile(lows[layer], 0.5), 0.0);
        const double scale = std::max(std::max(quantile(highs[layer], 0.5), 0.0) - low, 1e-6) / 255;
        grids.push_back({static_cast<float>(scale), cv::saturate_cast<std::uint8_t>(-low / scale)});
    }
    return grids;
}

struct Convolution {
    Tensor kernel;
    std::vector<float> bias;
};

/// A layer's weights with its batch norm folded in.
Convolution folded(const Layer& layer, const Weights& weights) {
    Convolution conv{weights.at(layer.name + ".weight"),
                     layer.bias ? weights.at(layer.name + ".bias").values : std::vector<float>(layer.channels)};
    if (layer.norm.empty()) return conv;
    const std::size_t width = conv.kernel.values.size() / layer.channels;
    for (int c = 0; c < layer.channels; ++c) {
        const auto norm = [&](const char* part) { return weights.at(layer.norm + part).values[c]; };
        const float scale = norm(".weight") / std::sqrt(norm(".running_var") + batch_norm_epsilon);
        for (float& value : std::span(conv.kernel.values).subspan(c * width, width)) value *= scale;
        conv.bias[c] = norm(".bias") + (conv.bias[c] - norm(".running_mean")) * scale;
    }
    return conv;
}

/// Adds the kernel and the bias as integers with a scale for each output channel, and returns their names.
std::vector<std::string> add_integers(OnnxGraph& graph, const std::string& name, const Convolution& conv, float input_scale) {
    const std::size_t channels = conv.bias.size();
    const std::size_t width = conv.kernel.values.size() / channels;
    std::vector<std::int8_t> kernel;
    std::vector<std::int32_t> bias;
    std::vector<float> scales;
    std::vector<float> bias_scales;
    for (std::size_t c = 0; c < channels; ++c) {
        const auto row = std::span(conv.kernel.values).subspan(c * width, width);
        const auto [least, most] = std::ranges::minmax(row);
        // A channel whose kernel has decayed to nothing still needs its bias to fit.
        const float scale = std::max({-least / weight_limit, most / weight_limit, std::abs(conv.bias[c]) / input_scale / 1e9F, 1e-12F});
        for (const float value : row) kernel.push_back(static_cast<std::int8_t>(std::lround(value / scale)));
        scales.push_back(scale);
        bias_scales.push_back(scale * input_scale);
        bias.push_back(static_cast<std::int32_t>(std::lround(conv.bias[c] / bias_scales.back())));
    }
    const std::vector<std::int64_t> shape{static_cast<std::int64_t>(channels)};
    const auto dequantised = [&](const std::vector<std::string>& inputs) {
        std::string value = graph.node("DequantizeLinear", inputs);
        graph.attribute("axis", std::int64_t{0});
        return value;
    };
    return {dequantised({graph.constant(name + ".weight", conv.kernel.shape, kernel), graph.constant(name + ".weight_scale", shape, scales),
                         graph.constant(name + ".weight_zero", shape, std::vector<std::int8_t>(channels))}),
            dequantised({graph.constant(name + ".bias", shape, bias), graph.constant(name + ".bias_scale", shape, bias_scales)})};
}

}  // namespace

std::string to_int8_onnx(const Model& model, std::size_t count, const std::function<cv::Mat(std::size_t)>& image, int threads) {
    std::vector<Grid> grids = calibrate(model, count, image, threads);
    grids[0] = {1 / pixel_scale, pad_value};
    OnnxGraph graph;
    std::vector<std::string> values;
    for (const Layer& layer : model.network) {
        const std::size_t index = values.size();
        const std::string name = "layer" + std::to_string(index);
        // Radii need finer steps than 8 bits give, so the heads stay in fp32.
        const bool exact = layer.head || &layer == &model.network.back();
        std::vector<std::string> inputs;
        inputs.reserve(layer.inputs.size() + 2);
        for (const int input : layer.inputs) inputs.push_back(values[input]);
        if (!layer.name.empty()) {
            const Convolution conv = folded(layer, model.weights);
            const std::vector<std::string> weights =
                layer.op == Op::conv && !exact
                    ? add_integers(graph, name, conv, grids[layer.inputs[0]].scale)
                    : std::vector{graph.constant(name + ".weight", conv.kernel.shape, conv.kernel.values),
                                  graph.constant(name + ".bias", {layer.channels}, conv.bias)};
            inputs.insert(inputs.end(), weights.begin(), weights.end());
        }
        std::string value = graph.operation(layer, inputs);
        if (layer.relu) value = graph.node("Relu", {value});
        // Layers that only move values keep their input's grid, and then run on the integers.
        if (layer.op == Op::upsample || layer.op == Op::max_pool) grids[index] = grids[layer.inputs[0]];
        if (index > 0 && !exact) {
            const std::string scale = graph.constant(name + ".scale", {}, std::vector{grids[index].scale});
            const std::string zero = graph.constant(name + ".zero", {}, std::vector{grids[index].zero});
            value = graph.node("DequantizeLinear", {graph.node("QuantizeLinear", {value, scale, zero}), scale, zero});
        }
        values.push_back(value);
    }
    graph.output(values.back(), output_name, model.network.back().channels);
    Metadata metadata = model_metadata(model);
    metadata[quantised_key] = "int8";
    return graph.serialise(metadata);
}

}  // namespace circledet
