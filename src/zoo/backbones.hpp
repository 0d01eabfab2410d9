#pragma once

#include <array>

#include "zoo/builder.hpp"

// Tensors are named as in timm, so that its ImageNet weights load as they are.

namespace circledet {

/// The layers that give features at strides 4, 8, 16 and 32.
using Pyramid = std::array<int, 4>;

/// ResNet's block of two 3 x 3 convolutions.
int residual_block(NetworkBuilder& net, int x, int shortcut, const std::string& name, int stride);

// With `attention`, a CBAM module follows each of the four stages.

/// Plain convolutions and three residual blocks: the fastest to train on a CPU.
Pyramid slim(NetworkBuilder& net, bool attention);
/// timm's mobilenetv4_conv_small, without the end of its last stage.
Pyramid mobilenetv4(NetworkBuilder& net, bool attention, int stages = 4);
/// timm's resnet18.
Pyramid resnet18(NetworkBuilder& net, bool attention);
/// timm's resnet50, which has 6 units in its third stage, or with 23 its resnet101.
Pyramid bottleneck_resnet(NetworkBuilder& net, int third_stage);
/// timm's dla34. With attention, TomatoDet's Attentive-DLA34.
Pyramid dla34(NetworkBuilder& net, bool attention);

}  // namespace circledet
