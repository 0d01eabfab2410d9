#pragma once

#include "base/random.hpp"
#include "train/samples/batch.hpp"
#include "zoo/builder.hpp"

namespace circledet {

/// A small network at stride 4, with an ordinary and a depthwise convolution.
inline Network example_network(int maps = 4) {
    NetworkBuilder net;
    net.begin_stage(1);
    const int stem = net.conv_norm(NetworkBuilder::image, "stem", {.channels = 16, .stride = 2});
    net.begin_stage(0);
    net.output(
        net.head(net.conv_norm(stem, "spread", {.channels = 16, .kernel = 5, .stride = 2, .groups = 16}),
                 "head", maps));
    return net.network();
}

inline constexpr LossConfig example_loss{.focal_alpha = 2, .class_weight = 1};

inline Weights example_weights(const Network& network) {
    Random random({0});
    Weights weights;
    for (const WeightSlot& slot : weight_slots(network)) {
        const bool unit = slot.role == WeightSlot::Role::gain || slot.role == WeightSlot::Role::variance;
        Tensor& tensor = weights[slot.name] = {slot.shape, std::vector<float>(slot.count())};
        for (float& value : tensor.values)
            value = static_cast<float>(random.uniform(-0.2, 0.2) + (unit ? 1 : 0));
    }
    return weights;
}

/// Two crops of noise, of 4 x 4 cells each, in which everything is background.
inline Batch example_batch(std::uint64_t seed, int classes = 1) {
    const auto maps = [](int count, float value) {
        return Tensor{{4, 4, count}, std::vector<float>(16 * count, value)};
    };
    const Targets crop{{"positive", maps(classes, 0)},
                       {"negative", maps(classes, 1)},
                       {"values", maps(3, 0)},
                       {"weights", maps(3, 0)}};
    Batch batch{16, std::vector<std::uint8_t>(1536), {crop, crop}};
    Random random({seed});
    for (std::uint8_t& value : batch.pixels) value = static_cast<std::uint8_t>(random.index(256));
    return batch;
}

}  // namespace circledet
