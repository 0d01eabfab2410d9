#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/network.hpp"

namespace circledet {

struct ConvShape {
    int channels = 0;
    int kernel = 3;
    int stride = 1;
    int groups = 1;
    Activation activation = Activation::relu;
};

/// Appends layers to a network. Each call takes and returns layer indices.
class NetworkBuilder {
public:
    static constexpr int image = 0;

    /// Layers added from now on belong to this backbone stage; 0 ends the backbone.
    void begin_stage(int stage) { stage_ = stage; }

    /// A convolution, a batch norm and, unless the shape says otherwise, a ReLU.
    int conv_norm(int input, const std::string& name, const std::string& norm, const ConvShape& shape) {
        return append({.op = Op::conv,
                       .inputs = {input},
                       .channels = shape.channels,
                       .kernel = shape.kernel,
                       .stride = shape.stride,
                       .groups = shape.groups,
                       .name = name,
                       .norm = norm,
                       .activation = shape.activation});
    }

    /// The same, named NAME.conv and NAME.bn.
    int conv_norm(int input, const std::string& name, const ConvShape& shape) {
        return conv_norm(input, name + ".conv", name + ".bn", shape);
    }

    /// A convolution with a bias in place of the batch norm.
    int conv_bias(int input, const std::string& name, const ConvShape& shape) {
        const int layer = conv_norm(input, name, "", shape);
        layers_[layer].bias = true;
        return layer;
    }

    /// A convolution that writes output maps.
    int head(int input, const std::string& name, int maps, int kernel = 1) {
        const int layer =
            conv_bias(input, name, {.channels = maps, .kernel = kernel, .activation = Activation::none});
        layers_[layer].head = true;
        return layer;
    }

    int deconv(int input, const std::string& name, int factor) {
        return append({.op = Op::deconv,
                       .inputs = {input},
                       .channels = channels(input),
                       .kernel = 2 * factor,
                       .stride = factor,
                       .groups = channels(input),
                       .name = name});
    }

    int upsample(int input) {
        return append({.op = Op::upsample, .inputs = {input}, .channels = channels(input), .stride = 2});
    }

    int max_pool(int input, int kernel) {
        return append({.op = Op::max_pool,
                       .inputs = {input},
                       .channels = channels(input),
                       .kernel = kernel,
                       .stride = 2});
    }

    int add(int a, int b) { return apply(Op::add, {a, b}); }

    int add_relu(int a, int b) {
        const int layer = add(a, b);
        layers_[layer].activation = Activation::relu;
        return layer;
    }

    int concat(const std::vector<int>& inputs) {
        int total = 0;
        for (const int input : inputs) total += channels(input);
        return append({.op = Op::concat, .inputs = inputs, .channels = total});
    }

    int dropout(int input, int groups, float rate) {
        return append({.op = Op::dropout,
                       .inputs = {input},
                       .channels = channels(input),
                       .groups = groups,
                       .rate = rate});
    }

    /// An operation with no settings.
    int apply(Op op, const std::vector<int>& inputs) {
        const bool across_channels = op == Op::channel_mean || op == Op::channel_max;
        return append({.op = op, .inputs = inputs, .channels = across_channels ? 1 : channels(inputs[0])});
    }

    /// Makes a layer's result an output of the network.
    void output(int layer, const std::string& name = "maps") { layers_[layer].output = name; }

    [[nodiscard]] int channels(int layer) const { return layers_[layer].channels; }
    [[nodiscard]] const Network& network() const { return layers_; }

    int append(Layer layer) {
        layer.stage = stage_;
        layers_.push_back(std::move(layer));
        return static_cast<int>(layers_.size()) - 1;
    }

private:
    Network layers_{Layer{.op = Op::input, .channels = 3}};
    int stage_ = 0;
};

}  // namespace circledet
