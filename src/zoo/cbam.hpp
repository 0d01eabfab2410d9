#pragma once

#include <algorithm>
#include <string>

#include "zoo/builder.hpp"

namespace circledet {

/// The Convolutional Block Attention Module: a channel gate, then a spatial gate (TomatoDet, Eq. 1 and 2).
/// It is no part of a backbone stage, since ImageNet weights do not cover it.
inline int cbam(NetworkBuilder& net, int x, const std::string& name) {
    net.begin_stage(0);
    const int channels = net.channels(x);
    const auto mlp = [&](Op pool) {
        const int hidden = net.conv_bias(net.apply(pool, {x}), name + ".fc1",
                                         {.channels = std::max(1, channels / 16), .kernel = 1});
        return net.conv_bias(hidden, name + ".fc2",
                             {.channels = channels, .kernel = 1, .activation = Activation::none});
    };
    const int from_mean = mlp(Op::global_mean);
    const int channel_gate = net.apply(Op::sigmoid, {net.add(from_mean, mlp(Op::global_max))});
    const int gated = net.apply(Op::multiply, {x, channel_gate});
    const int summary =
        net.concat({net.apply(Op::channel_max, {gated}), net.apply(Op::channel_mean, {gated})});
    const int spatial = net.conv_norm(summary, name + ".spatial",
                                      {.channels = 1, .kernel = 7, .activation = Activation::none});
    return net.apply(Op::multiply, {gated, net.apply(Op::sigmoid, {spatial})});
}

}  // namespace circledet
