#include "export/int8.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <opencv2/core.hpp>

#include "base/statistics.hpp"
#include "export/int8_layout.hpp"
#include "runtime/integer_weights.hpp"

namespace circledet {
namespace {

/// What calibration saw of one layer's output.
struct Calibrated {
    float scale = 1;  ///< A value is (integer - zero) * scale.
    std::uint8_t zero = 0;
    std::vector<float> means;  ///< Of each channel.
};

/// `low` is at most 0, and `high` at least.
Calibrated spanning(double low, double high) {
    const double scale = std::max(high - low, 1e-6) / 255;
    return {static_cast<float>(scale), cv::saturate_cast<std::uint8_t>(-low / scale)};
}

/// The range that a leaky ReLU turns into `output`'s.
Calibrated before_leak(const Calibrated& output, double slope) {
    const double step = output.scale;
    return spanning(-ratio(output.zero * step, slope), (255 - output.zero) * step);
}

/// These files have one range for all of a layer's channels.
std::vector<Calibrated> calibrate_layers(const Model& model, const Images& images, int threads) {
    const std::vector<Ranges> observed = observe(model, images, threads);
    std::vector<Calibrated> activations;
    for (std::size_t layer = 0; layer < model.network.size(); ++layer) {
        std::vector<double> lows;
        std::vector<double> highs;
        for (const Ranges& image : observed) {
            lows.push_back(std::ranges::min(image[layer].low));
            highs.push_back(std::ranges::max(image[layer].high));
        }
        // The range ends at extremes that many photos reach: one outlier must not coarsen all the rest.
        activations.push_back(
            spanning(std::min(quantile(lows, 0.5), 0.0), std::max(quantile(highs, 0.5), 0.0)));
        activations.back().means = mean_of(observed, layer);
    }
    activations[0].scale = 1 / pixel_scale;
    activations[0].zero = pad_value;
    activations[0].means.push_back(0);  // For the fourth channel.
    return activations;
}

/// Adds the kernel and the bias as integers with a scale for each output channel, and returns their names.
std::vector<std::string> add_integers(OnnxGraph& graph, const std::string& name, const Layer& layer,
                                      const Convolution& conv, const Calibrated& input) {
    // Weights take 7 bits. With 8, a pair of products can overflow the 16-bit sum that x86 CPUs without VNNI
    // use.
    constexpr int limit = 63;
    const auto channels = static_cast<std::size_t>(layer.channels);
    const std::size_t width = conv.kernel.values.size() / channels;
    const auto inputs = static_cast<std::size_t>(conv.kernel.shape[1]);
    std::vector<std::int8_t> kernel(conv.kernel.values.size());
    std::vector<std::int32_t> bias;
    std::vector<float> scales;
    std::vector<float> bias_scales;
    for (std::size_t c = 0; c < channels; ++c) {
        const auto row = std::span(conv.kernel.values).subspan(c * width, width);
        const auto [least, most] = std::ranges::minmax(row);
        const float scale = std::max({-least / limit, most / limit, finest_step(conv.bias[c] / input.scale)});
        const auto means = std::span(input.means).subspan(c / (channels / layer.groups) * inputs, inputs);
        const float corrected_bias = conv.bias[c] + round_filter(row, means, scale, limit,
                                                                 std::span(kernel).subspan(c * width, width));
        scales.push_back(scale);
        bias_scales.push_back(scale * input.scale);
        bias.push_back(static_cast<std::int32_t>(std::lround(corrected_bias / bias_scales.back())));
    }
    const std::vector<std::int64_t> shape{layer.channels};
    const auto dequantised = [&](const std::vector<std::string>& constants) {
        std::string value = graph.node("DequantizeLinear", constants);
        graph.attribute("axis", std::int64_t{0});
        return value;
    };
    return {dequantised({graph.constant(name + ".weight", conv.kernel.shape, kernel),
                         graph.constant(name + ".weight_scale", shape, scales),
                         graph.constant(name + ".weight_zero", shape, std::vector<std::int8_t>(channels))}),
            dequantised({graph.constant(name + ".bias", shape, bias),
                         graph.constant(name + ".bias_scale", shape, bias_scales)})};
}

/// QuantizeLinear or DequantizeLinear, in the range that `name` stands for.
std::string converted(OnnxGraph& graph, const char* type, const std::string& value, const std::string& name,
                      const Calibrated& range) {
    return graph.node(type, {value, graph.constant(name + ".scale", {}, std::vector{range.scale}),
                             graph.constant(name + ".zero", {}, std::vector{range.zero})});
}

/// A layer in floating point, from the names of its inputs.
std::string add_layer(OnnxGraph& graph, const std::string& name, Layer layer, std::vector<std::string> inputs,
                      const Weights& weights, const Calibrated& first_input, const Calibrated& output) {
    if (!layer.name.empty()) {
        Convolution conv = folded(layer, weights);
        if (layer.inputs[0] == 0) {
            conv.kernel = with_fourth_channel(conv.kernel);
            layer.groups = 1;
        }
        if (layer.head && layer.kernel == 1)
            return pointwise_product(graph, inputs[0], name, conv.kernel, conv.bias);
        const std::vector<std::string> constants =
            layer.op == Op::conv && !layer.head
                ? add_integers(graph, name, layer, conv, first_input)
                : std::vector{graph.constant(name + ".weight", conv.kernel.shape, conv.kernel.values)};
        inputs.insert(inputs.end(), constants.begin(), constants.end());
        if (layer.head) inputs.push_back(graph.constant(name + ".bias", {layer.channels}, conv.bias));
    }
    std::string value = graph.operation(layer, inputs);
    // A range cuts off as a ReLU does. A leak is a step of its own, and what comes before it runs in
    // integers only if it ends in them.
    if (layer.activation == Activation::leaky_relu) {
        const Calibrated range = before_leak(output, layer.slope);
        const std::string integers = converted(graph, "QuantizeLinear", value, name + ".linear", range);
        value = converted(graph, "DequantizeLinear", integers, name + ".linear", range);
    }
    return graph.activation(layer, value);
}

}  // namespace

std::string to_int8_onnx(const Model& model, const Images& images, int threads) {
    std::vector<Calibrated> activations = calibrate_layers(model, images, threads);
    OnnxGraph graph;
    const auto convert = [&](const char* type, const std::string& value, std::size_t layer) {
        return converted(graph, type, value, "layer" + std::to_string(layer), activations[layer]);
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
        if (layer.op == Op::upsample || layer.op == Op::max_pool || layer.op == Op::last_channels) {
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
                                            model.weights, activations[layer.inputs[0]], activations[index]);
        values.push_back(is_float(index) ? value : convert("QuantizeLinear", value, index));
        if (!layer.output.empty()) graph.output(values.back(), layer.output, layer.channels);
    }
    Metadata metadata = model_metadata(model);
    metadata[quantised_key] = "int8";
    return graph.serialise(metadata);
}

}  // namespace circledet
