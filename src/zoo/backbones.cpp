#include "zoo/backbones.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "zoo/cbam.hpp"

namespace circledet {
namespace {

/// Runs `stage(input, index)` four times, or only `count`, with attention after each if wanted.
template <class Stage>
Pyramid four_stages(NetworkBuilder& net, int x, bool attention, const Stage& stage, int count = 4) {
    Pyramid pyramid{};
    for (int i = 0; i < count; ++i) {
        net.begin_stage(i + 2);
        x = stage(x, i);
        if (attention) x = cbam(net, x, fmt::format("attention.{}", i));
        pyramid.at(i) = x;
    }
    net.begin_stage(0);
    return pyramid;
}

/// A convolution and batch norm named as the first two entries of a PyTorch Sequential.
int sequential(NetworkBuilder& net, int x, const std::string& name, const ConvShape& shape) {
    return net.conv_norm(x, name + ".0", name + ".1", shape);
}

/// A DLA tree of depth one. `skip` is the input at the tree's output stride; the root also takes `children`.
int dla_tree(NetworkBuilder& net, int x, int skip, const std::string& name, int channels,
             std::vector<int> children) {
    const int stride = x == skip ? 1 : 2;
    if (net.channels(skip) != channels) {
        skip = sequential(net, skip, name + ".project",
                          {.channels = channels, .kernel = 1, .activation = Activation::none});
    }
    const int first = residual_block(net, x, skip, name + ".tree1", stride);
    const int second = residual_block(net, first, first, name + ".tree2", 1);
    children.insert(children.begin(), {second, first});
    return net.conv_norm(net.concat(children), name + ".root", {.channels = channels, .kernel = 1});
}

/// MobileNetV4's universal inverted bottleneck. A kernel of 0 leaves that depthwise convolution out.
struct Bottleneck {
    int first_kernel;
    int middle_kernel;
    int expanded;
};

int inverted_bottleneck(NetworkBuilder& net, int input, const std::string& name, const Bottleneck& block,
                        int channels) {
    const int before = net.channels(input);
    const int stride = before == channels ? 1 : 2;
    int x = input;
    if (block.first_kernel > 0) {
        x = net.conv_norm(x, name + ".dw_start",
                          {.channels = before,
                           .kernel = block.first_kernel,
                           .groups = before,
                           .activation = Activation::none});
    }
    x = net.conv_norm(x, name + ".pw_exp", {.channels = block.expanded, .kernel = 1});
    if (block.middle_kernel > 0) {
        x = net.conv_norm(x, name + ".dw_mid",
                          {.channels = block.expanded,
                           .kernel = block.middle_kernel,
                           .stride = stride,
                           .groups = block.expanded});
    }
    x = net.conv_norm(x, name + ".pw_proj",
                      {.channels = channels, .kernel = 1, .activation = Activation::none});
    return stride == 1 ? net.add(x, input) : x;
}

/// ResNet's first stage, and the pool after it.
int resnet_stem(NetworkBuilder& net) {
    net.begin_stage(1);
    return net.max_pool(
        net.conv_norm(NetworkBuilder::image, "conv1", "bn1", {.channels = 64, .kernel = 7, .stride = 2}), 3);
}

/// The shortcut of a ResNet stage's first unit.
int downsample(NetworkBuilder& net, int x, const std::string& unit, int channels, int stride) {
    return sequential(net, x, unit + ".downsample",
                      {.channels = channels, .kernel = 1, .stride = stride, .activation = Activation::none});
}

}  // namespace

int residual_block(NetworkBuilder& net, int x, int shortcut, const std::string& name, int stride) {
    const int channels = net.channels(shortcut);
    x = net.conv_norm(x, name + ".conv1", name + ".bn1", {.channels = channels, .stride = stride});
    x = net.conv_norm(x, name + ".conv2", name + ".bn2",
                      {.channels = channels, .activation = Activation::none});
    return net.add_relu(x, shortcut);
}

Pyramid slim(NetworkBuilder& net, bool attention) {
    constexpr std::array channels{32, 48, 96, 128};
    net.begin_stage(1);
    const int stem = net.conv_norm(NetworkBuilder::image, "stem", {.channels = 16, .stride = 2});
    return four_stages(net, stem, attention, [&](int x, int i) {
        const std::string name = fmt::format("stage{}", i + 2);
        x = net.conv_norm(x, name + ".down", {.channels = channels.at(i), .stride = 2});
        return i == 0 ? x : residual_block(net, x, x, name + ".block", 1);
    });
}

Pyramid mobilenetv4(NetworkBuilder& net, bool attention, int stages) {
    const std::array<std::vector<Bottleneck>, 2> late_stages{{
        {{5, 5, 192}, {0, 3, 192}, {0, 3, 192}, {0, 3, 192}, {0, 3, 192}, {3, 0, 384}},
        {{3, 3, 576}, {5, 5, 512}, {0, 5, 512}},
    }};
    constexpr std::array channels{32, 64, 96, 128};
    net.begin_stage(1);
    const int stem = net.conv_norm(NetworkBuilder::image, "conv_stem", "bn1", {.channels = 32, .stride = 2});
    return four_stages(
        net, stem, attention,
        [&](int x, int i) {
            const auto name = [&](std::size_t block) { return fmt::format("blocks.{}.{}", i, block); };
            if (i < 2) {
                x = net.conv_norm(x, name(0) + ".conv", name(0) + ".bn1",
                                  {.channels = i == 0 ? 32 : 96, .stride = 2});
                return net.conv_norm(x, name(1) + ".conv", name(1) + ".bn1",
                                     {.channels = channels.at(i), .kernel = 1});
            }
            const std::vector<Bottleneck>& blocks = late_stages.at(i - 2);
            for (std::size_t b = 0; b < blocks.size(); ++b) {
                x = inverted_bottleneck(net, x, name(b), blocks[b], channels.at(i));
            }
            return x;
        },
        stages);
}

Pyramid resnet18(NetworkBuilder& net, bool attention) {
    return four_stages(net, resnet_stem(net), attention, [&](int x, int i) {
        const std::string name = fmt::format("layer{}", i + 1);
        const int shortcut = i == 0 ? x : downsample(net, x, name + ".0", 64 << i, 2);
        x = residual_block(net, x, shortcut, name + ".0", i == 0 ? 1 : 2);
        return residual_block(net, x, x, name + ".1", 1);
    });
}

Pyramid bottleneck_resnet(NetworkBuilder& net, int third_stage) {
    const std::array units{3, 4, third_stage, 3};
    return four_stages(net, resnet_stem(net), false, [&](int x, int i) {
        for (int unit = 0; unit < units.at(i); ++unit) {
            const std::string name = fmt::format("layer{}.{}", i + 1, unit);
            const int stride = unit == 0 && i > 0 ? 2 : 1;
            const int shortcut = unit == 0 ? downsample(net, x, name, 256 << i, stride) : x;
            x = net.conv_norm(x, name + ".conv1", name + ".bn1", {.channels = 64 << i, .kernel = 1});
            x = net.conv_norm(x, name + ".conv2", name + ".bn2", {.channels = 64 << i, .stride = stride});
            x = net.conv_norm(x, name + ".conv3", name + ".bn3",
                              {.channels = 256 << i, .kernel = 1, .activation = Activation::none});
            x = net.add_relu(x, shortcut);
        }
        return x;
    });
}

Pyramid dla34(NetworkBuilder& net, bool attention) {
    net.begin_stage(1);
    int stem = sequential(net, NetworkBuilder::image, "base_layer", {.channels = 16, .kernel = 7});
    stem = sequential(net, stem, "level0", {.channels = 16});
    stem = sequential(net, stem, "level1", {.channels = 32, .stride = 2});
    return four_stages(net, stem, attention, [&](int x, int i) {
        const std::string name = fmt::format("level{}", i + 2);
        const int channels = 64 << i;
        const int pooled = net.max_pool(x, 2);
        if (i == 0) return dla_tree(net, x, pooled, name, channels, {});
        if (i == 3) return dla_tree(net, x, pooled, name, channels, {pooled});
        const int first = dla_tree(net, x, pooled, name + ".tree1", channels, {});
        return dla_tree(net, first, first, name + ".tree2", channels, {pooled, first});
    });
}

}  // namespace circledet
