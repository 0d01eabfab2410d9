#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Networks as plain data. LibTorch runs this description to train, and the ONNX writer walks the same one.

namespace circledet {

enum class Op : std::uint8_t {
    input,      ///< The normalised RGB image. Always layer 0.
    conv,       ///< Padded by kernel / 2.
    deconv,     ///< Depthwise transposed convolution: kernel 2 * stride, padded by stride / 2.
    upsample,   ///< Nearest neighbour, by `stride`.
    max_pool,   ///< Padded by (kernel - 1) / 2.
    mean_pool,  ///< The same; the padding is left out of the mean.
    add,
    multiply,       ///< The second input is broadcast.
    concat,         ///< Along the channels.
    last_channels,  ///< The last `channels` of the input's.
    sigmoid,
    global_mean,  ///< Over the image, for each channel.
    global_max,
    channel_mean,  ///< Over the channels, for each pixel.
    channel_max,
    dropout,  ///< In training, zeroes each of a crop's `groups` groups of channels with the chance `rate`.

    // A vision transformer's layers. Between the first and the last, a result is a list of tokens, not a map.
    patches,  ///< A class token, then one for each square of `kernel` pixels, plus its place's embedding.
    layer_norm,
    linear,
    self_attention,  ///< With `groups` heads. Its input holds the queries, the keys and the values.
    token_map,       ///< Lays the patches' tokens out over its second input, at `stride`.
};

/// As model files name them.
inline constexpr auto op_names = std::to_array<std::pair<Op, std::string_view>>({
    {Op::input, "input"},
    {Op::conv, "conv"},
    {Op::deconv, "deconv"},
    {Op::upsample, "upsample"},
    {Op::max_pool, "max_pool"},
    {Op::mean_pool, "mean_pool"},
    {Op::add, "add"},
    {Op::multiply, "multiply"},
    {Op::concat, "concat"},
    {Op::last_channels, "last_channels"},
    {Op::sigmoid, "sigmoid"},
    {Op::global_mean, "global_mean"},
    {Op::global_max, "global_max"},
    {Op::channel_mean, "channel_mean"},
    {Op::channel_max, "channel_max"},
    {Op::dropout, "dropout"},
    {Op::patches, "patches"},
    {Op::layer_norm, "layer_norm"},
    {Op::linear, "linear"},
    {Op::self_attention, "self_attention"},
    {Op::token_map, "token_map"},
});

enum class Activation : std::uint8_t {
    none,
    relu,
    relu6,
    leaky_relu,  ///< With Layer::slope below zero.
    gelu,        ///< The exact one, by the error function.
};

inline constexpr auto activation_names = std::to_array<std::pair<Activation, std::string_view>>({
    {Activation::none, "none"},
    {Activation::relu, "relu"},
    {Activation::relu6, "relu6"},
    {Activation::leaky_relu, "leaky_relu"},
    {Activation::gelu, "gelu"},
});

/// A field that a model file lacks keeps the default given here, so a default must never change.
struct Layer {
    Op op = Op::input;
    std::vector<int> inputs;  ///< Indices of earlier layers.
    int channels = 0;         ///< Of the output.
    int kernel = 1;
    int stride = 1;
    int groups = 1;
    std::string name;  ///< Prefix of its weights' names. Layers of one name share their weights.
    std::string norm;  ///< Prefix of the batch norm that follows, if one does. It may be shared too.
    bool bias = false;
    Activation activation = Activation::none;  ///< Applied last.
    float slope = 0.1F;
    bool head = false;   ///< Writes output maps, and so always computes in fp32.
    int stage = 0;       ///< In a backbone, log2 of the stride of the stage that it is part of; else 0.
    bool fixed = false;  ///< Its weights come from a published file, and never learn.
    float rate = 0;
    int grid = 1;        ///< The side of the stored position embedding, which is resized to fit each image.
    std::string output;  ///< If not empty, the network gives this layer's result, under this name.
};

/// Layers in running order. The outputs come in that order too.
using Network = std::vector<Layer>;

struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values;  ///< Row-major.

    bool operator==(const Tensor&) const = default;
};

/// Tensors under PyTorch's names: NAME.weight, NAME.bias, NORM.running_mean and so on.
using Weights = std::map<std::string, Tensor>;

inline constexpr float batch_norm_epsilon = 1e-5F;
inline constexpr float layer_norm_epsilon = 1e-6F;

/// One tensor that a network needs.
struct WeightSlot {
    enum class Role : std::uint8_t { kernel, bias, gain, mean, variance };

    std::string name;
    std::vector<std::int64_t> shape;
    Role role = Role::kernel;
    int layer = 0;

    [[nodiscard]] bool learned() const { return role != Role::mean && role != Role::variance; }
    [[nodiscard]] std::int64_t count() const;
};

/// Every tensor of the network, once, in layer order.
std::vector<WeightSlot> weight_slots(const Network& network);

/// The number of learned values.
std::int64_t parameter_count(const Network& network);

/// Throws Error unless each layer is well formed.
void check_layers(const Network& network);

/// The same, and unless `weights` holds every tensor in its shape.
void check_network(const Network& network, const Weights& weights);

}  // namespace circledet
