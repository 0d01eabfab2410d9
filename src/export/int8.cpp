#include "export/int8.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <opencv2/core.hpp>

#include "base/statistics.hpp"
#include "detect/network_input.hpp"
#include "export/int8_layout.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {
namespace {

/// What calibration saw of one layer's output.
struct Calibrated {
    float scale = 1;  ///< A value is (integer - zero) * scale.
    std::uint8_t zero = 0;
    std::vector<float> means;  ///< Of each channel.
};

std::vector<Calibrated> calibrate(const Model& model, std::size_t count,
                                  const std::function<cv::Mat(std::size_t)>& image, int threads) {
    const auto runtime = open_onnxruntime(to_onnx_with_all_outputs(model), {.threads = threads});
    std::vector<Calibrated> activations(model.network.size());
    std::vector<std::vector<double>> lows(model.network.size());
    std::vector<std::vector<double>> highs(model.network.size());
    NetworkInput input;
    std::vector<Tensor> outputs;
    for (std::size_t i = 0; i < count; ++i) {
        const cv::Mat photo = image(i);
        input.fill(photo, ChannelOrder::bgr, scaled_size(photo.size(), model.info.working_size),
                   model.info.size_multiple);
        runtime->run(input.planes(), outputs);
        for (std::size_t layer = 0; layer < outputs.size(); ++layer) {
            cv::minMaxIdx(outputs[layer].values, &lows[layer].emplace_back(), &highs[layer].emplace_back());
            const cv::Mat channels = cv::Mat(outputs[layer].values).reshape(1, model.network[layer].channels);
            std::vector<float>& means = activations[layer].means;
            means.resize(channels.rows);
            for (int c = 0; c < channels.rows; ++c)
                means[c] += static_cast<float>(ratio(cv::mean(channels.row(c))[0], count));
        }
    }
    // The range ends at extremes that many photos reach: one outlier must not coarsen all the rest.
    for (std::size_t layer = 0; layer < lows.size(); ++layer) {
        const double low = std::min(quantile(lows[layer], 0.5), 0.0);
        const double scale = std::max(std::max(quantile(highs[layer], 0.5), 0.0) - low, 1e-6) / 255;
        activations[layer].scale = static_cast<float>(scale);
        activations[layer].zero = cv::saturate_cast<std::uint8_t>(-low / scale);
    }
    activations[0].scale = 1 / pixel_scale;
    activations[0].zero = pad_value;
    activations[0].means.push_back(0);  // For the fourth channel.
    return activations;
}

struct Convolution {
    Tensor kernel;
    std::vector<float> bias;
};

/// A layer's weights with its batch norm folded in.
Convolution folded(const Layer& layer, const Weights& weights) {
    Convolution conv{weights.at(layer.name + ".weight"), layer.bias ? weights.at(layer.name + ".bias").values
                                                                    : std::vector<float>(layer.channels)};
    if (layer.inputs[0] == 0) conv.kernel = with_fourth_channel(conv.kernel);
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
std::vector<std::string> add_integers(OnnxGraph& graph, const std::string& name, const Layer& layer,
                                      const Convolution& conv, const Calibrated& input) {
    // Weights take 7 bits. With 8, a pair of products can overflow the 16-bit sum that x86 CPUs without VNNI
    // use.
    constexpr float limit = 63;
    const auto channels = static_cast<std::size_t>(layer.channels);
    const std::size_t width = conv.kernel.values.size() / channels;
    const auto taps = static_cast<std::size_t>(layer.kernel) * layer.kernel;
    std::vector<std::int8_t> kernel;
    std::vector<std::int32_t> bias;
    std::vector<float> scales;
    std::vector<float> bias_scales;
    for (std::size_t c = 0; c < channels; ++c) {
        const auto row = std::span(conv.kernel.values).subspan(c * width, width);
        const auto [least, most] = std::ranges::minmax(row);
        // A channel whose kernel has decayed to nothing still needs its bias to fit.
        const float scale =
            std::max({-least / limit, most / limit, std::abs(conv.bias[c]) / input.scale / 1e9F, 1e-12F});
        const std::size_t first_input = c / (channels / layer.groups) * (width / taps);
        // Neighbouring taps see nearly the same value, so each takes over the rounding error of the one
        // before. The bias takes over what is left, at the input's mean.
        float corrected_bias = conv.bias[c];
        for (std::size_t i = 0; i < width / taps; ++i) {
            float error = 0;
            for (const float value : row.subspan(i * taps, taps)) {
                const float integer = std::clamp(std::round((value + error) / scale), -limit, limit);
                kernel.push_back(static_cast<std::int8_t>(integer));
                error += value - integer * scale;
            }
            corrected_bias += error * input.means[first_input + i];
        }
        scales.push_back(scale);
        bias_scales.push_back(scale * input.scale);
        bias.push_back(static_cast<std::int32_t>(std::lround(corrected_bias / bias_scales.back())));
    }
    const std::vector<std::int64_t> shape{layer.channels};
    const auto dequantised = [&](const std::vector<std::string>& inputs) {
        std::string value = graph.node("DequantizeLinear", inputs);
        graph.attribute("axis", std::int64_t{0});
        return value;
    };
    return {dequantised({graph.constant(name + ".weight", conv.kernel.shape, kernel),
                         graph.constant(name + ".weight_scale", shape, scales),
                         graph.constant(name + ".weight_zero", shape, std::vector<std::int8_t>(channels))}),
            dequantised({graph.constant(name + ".bias", shape, bias),
                         graph.constant(name + ".bias_scale", shape, bias_scales)})};
}

/// A layer in floating point, from the names of its inputs.
std::string add_layer(OnnxGraph& graph, const std::string& name, const Layer& layer,
                      std::vector<std::string> inputs, const Weights& weights,
                      const Calibrated& first_input) {
    if (!layer.name.empty()) {
        const Convolution conv = folded(layer, weights);
        if (layer.head) return pointwise_product(graph, inputs[0], name, conv.kernel, conv.bias);
        const std::vector<std::string> constants =
            layer.op == Op::conv
                ? add_integers(graph, name, layer, conv, first_input)
                : std::vector{graph.constant(name + ".weight", conv.kernel.shape, conv.kernel.values)};
        inputs.insert(inputs.end(), constants.begin(), constants.end());
    }
    return graph.activation(layer, graph.operation(layer, inputs));
}

}  // namespace

std::string to_int8_onnx(const Model& model, std::size_t count,
                         const std::function<cv::Mat(std::size_t)>& image, int threads) {
    std::vector<Calibrated> activations = calibrate(model, count, image, threads);
    OnnxGraph graph;
    const auto convert = [&](const char* type, const std::string& value, std::size_t layer) {
        const std::string name = "layer" + std::to_string(layer);
        return graph.node(type,
                          {value, graph.constant(name + ".scale", {}, std::vector{activations[layer].scale}),
                           graph.constant(name + ".zero", {}, std::vector{activations[layer].zero})});
    };
    // Radii need finer steps than 8 bits give, so the heads' maps stay in fp32. All other values are
    // integers.
    const auto is_float = [&](std::size_t layer) {
        return model.network[layer].head || !model.network[layer].output.empty();
    };
    std::vector<std::string> values{four_channel_input(graph)};
    for (std::size_t index = 1; index < model.network.size(); ++index) {
        const Layer& layer = model.network[index];
        // Layers that only move values keep their input's range.
        if (layer.op == Op::upsample || layer.op == Op::max_pool) {
            activations[index].scale = activations[layer.inputs[0]].scale;
            activations[index].zero = activations[layer.inputs[0]].zero;
        }
        if (layer.op == Op::upsample && layer.stride == 2) {
            values.push_back(doubled(graph, values[layer.inputs[0]], layer.channels));
            continue;
        }
        std::vector<std::string> inputs;
        inputs.reserve(layer.inputs.size());
        for (const int input : layer.inputs)
            inputs.push_back(is_float(input) ? values[input]
                                             : convert("DequantizeLinear", values[input], input));
        const std::string value = add_layer(graph, "layer" + std::to_string(index), layer, inputs,
                                            model.weights, activations[layer.inputs[0]]);
        values.push_back(is_float(index) ? value : convert("QuantizeLinear", value, index));
        if (!layer.output.empty()) graph.output(values.back(), layer.output, layer.channels);
    }
    Metadata metadata = model_metadata(model);
    metadata[quantised_key] = "int8";
    return graph.serialise(metadata);
}

}  // namespace circledet
