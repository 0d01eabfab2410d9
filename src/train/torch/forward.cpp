#include "train/torch/forward.hpp"

#include <optional>
#include <span>
#include <vector>

#include <ATen/ops/amax.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardtanh.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_nearest2d.h>

#include "base/random.hpp"
#include "circledet/error.hpp"
#include "model/model_info.hpp"
#include "train/torch/cpu_kernels.hpp"
#include "train/torch/transformer.hpp"
#include "train/torch/winograd.hpp"

namespace circledet {
namespace {

using TensorMap = std::map<std::string, at::Tensor>;

at::Tensor convolve(const Layer& layer, const at::Tensor& x, const at::Tensor& kernel,
                    const std::optional<at::Tensor>& bias) {
    const bool transposed = layer.op == Op::deconv;
    if (!transposed && !bias && layer.groups == layer.channels && suits_cpu_kernels(x) &&
        x.size(1) == layer.channels) {
        return depthwise_convolution(x, kernel, layer.stride);
    }
    if (layer.stride == 1 && suits_winograd(x, kernel)) {
        const at::Tensor y = winograd_convolution(x, kernel);
        return bias ? y.add_(bias->view({-1, 1, 1})) : y;
    }
    const int padding = transposed ? layer.stride / 2 : layer.kernel / 2;
    // In bf16, oneDNN can give garbage for the gradient of a tap that sees nothing but padding.
    const at::ScalarType type = x.is_cpu() && x.size(2) < layer.kernel ? at::kFloat : x.scalar_type();
    return at::convolution(x.to(type), kernel.to(type), bias ? std::optional(bias->to(type)) : std::nullopt,
                           {layer.stride, layer.stride}, {padding, padding}, {1, 1}, transposed, {0, 0},
                           layer.groups)
        .to(x.scalar_type());
}

at::Tensor activate(const Layer& layer, const at::Tensor& x) {
    switch (layer.activation) {
        case Activation::none: break;
        case Activation::relu: return x.relu_();
        case Activation::relu6: return at::hardtanh(x, 0, 6);
        case Activation::leaky_relu: return at::leaky_relu(x, layer.slope);
        case Activation::gelu: return at::gelu(x);
    }
    return x;
}

at::Tensor conv_layer(const Layer& layer, const at::Tensor& input, const TensorMap& weights,
                      const ForwardMode& mode) {
    const at::Tensor x = layer.head ? input.to(at::kFloat) : input;
    const at::Tensor& kernel = weights.at(layer.name + ".weight");
    if (layer.norm.empty()) {
        return activate(
            layer, convolve(layer, x, kernel,
                            layer.bias ? std::optional(weights.at(layer.name + ".bias")) : std::nullopt));
    }
    const BatchNorm norm{weights.at(layer.norm + ".weight"), weights.at(layer.norm + ".bias"),
                         weights.at(layer.norm + ".running_mean"), weights.at(layer.norm + ".running_var")};
    if (!mode.training || is_frozen(layer, mode.frozen_stages)) {
        // Fixed statistics fold into the kernel, which saves a pass over the activations.
        const at::Tensor scale = norm.gain.mul(norm.variance.add(batch_norm_epsilon).rsqrt());
        return activate(layer, convolve(layer, x, kernel.mul(scale.view({-1, 1, 1, 1})),
                                        norm.bias.sub(norm.mean.mul(scale))));
    }
    const at::Tensor y = convolve(layer, x, kernel, std::nullopt);
    if (suits_cpu_kernels(y)) {
        if (layer.activation == Activation::relu) return clamped_batch_norm(y, norm, {.low = 0});
        if (layer.activation == Activation::relu6) return clamped_batch_norm(y, norm, {0, 6});
        return activate(layer, clamped_batch_norm(y, norm, {}));
    }
    return activate(layer, at::batch_norm(y, norm.gain, norm.bias, norm.mean, norm.variance, true,
                                          batch_norm_momentum, batch_norm_epsilon, true));
}

/// The mask comes from the seed alone, so that a resumed run repeats an unbroken one.
at::Tensor dropout(const Layer& layer, const at::Tensor& x, std::uint64_t seed) {
    Random random({seed, static_cast<std::uint64_t>(layer.inputs[0])});
    const at::Tensor mask = at::empty({x.size(0), layer.groups, 1, 1});
    // A whole map that is dropped is a path that is absent, and nothing makes up for it.
    const float kept = layer.groups == 1 ? 1 : 1 / (1 - layer.rate);
    for (float& value : std::span(mask.data_ptr<float>(), mask.numel()))
        value = random.chance(layer.rate) ? 0 : kept;
    return x.mul(mask.repeat_interleave(layer.channels / layer.groups, 1).to(x.options()));
}

at::Tensor run_layer(const Layer& layer, const std::vector<at::Tensor>& in, const TensorMap& weights,
                     const ForwardMode& mode) {
    switch (layer.op) {
        case Op::input: break;
        case Op::conv:
        case Op::deconv: return conv_layer(layer, in[0], weights, mode);
        case Op::upsample:
            return at::upsample_nearest2d(in[0],
                                          {in[0].size(2) * layer.stride, in[0].size(3) * layer.stride});
        case Op::max_pool: return at::max_pool2d(in[0], layer.kernel, layer.stride, (layer.kernel - 1) / 2);
        case Op::mean_pool:
            return at::avg_pool2d(in[0], layer.kernel, layer.stride, (layer.kernel - 1) / 2, false, false);
        case Op::add: return activate(layer, in[0].add(in[1]));
        case Op::multiply: return in[0].mul(in[1]);
        case Op::concat: return at::cat(in, 1);
        case Op::last_channels:
            return in[0].slice(1, -layer.channels).contiguous(at::MemoryFormat::ChannelsLast);
        case Op::sigmoid: return in[0].sigmoid();
        // The gradients of mean(), and of max(1), lie channels-first, and are slow to add to the others.
        case Op::global_mean: return in[0].sum({2, 3}, true).div(in[0].size(2) * in[0].size(3));
        case Op::global_max: return at::max_pool2d(in[0], {in[0].size(2), in[0].size(3)});
        case Op::channel_mean: return in[0].sum(1, true).div(in[0].size(1));
        case Op::channel_max: return std::get<0>(in[0].permute({0, 2, 3, 1}).max(3)).unsqueeze(1);
        case Op::dropout: return mode.training ? dropout(layer, in[0], mode.seed) : in[0];
        case Op::patches:
        case Op::layer_norm:
        case Op::linear:
        case Op::self_attention:
        case Op::token_map: return activate(layer, transformer_layer(layer, in, weights));
    }
    throw Error("unknown kind of layer");
}

}  // namespace

std::vector<at::Tensor> forward(const Network& network, const TensorMap& weights, const at::Tensor& images,
                                const ForwardMode& mode) {
    // The permutation makes the images channels-last, and every layer keeps that layout.
    std::vector<at::Tensor> values{
        images.permute({0, 3, 1, 2}).to(mode.precision).sub_(pad_value).mul_(1 / pixel_scale)};
    std::vector<std::size_t> last_use(network.size());
    for (std::size_t i = 1; i < network.size(); ++i) {
        for (const int input : network[i].inputs) last_use[input] = i;
    }
    std::vector<at::Tensor> outputs;
    for (std::size_t i = 1; i < network.size(); ++i) {
        std::vector<at::Tensor> inputs;
        inputs.reserve(network[i].inputs.size());
        for (const int input : network[i].inputs) inputs.push_back(values[input]);
        values.push_back(run_layer(network[i], inputs, weights, mode));
        for (const int input : network[i].inputs) {
            if (last_use[input] == i) values[input].reset();
        }
        if (!network[i].output.empty()) outputs.push_back(values.back().to(at::kFloat));
    }
    return outputs;
}

}  // namespace circledet
