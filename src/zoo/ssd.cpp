#include "zoo/ssd.hpp"

#include <bit>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "zoo/inception.hpp"

namespace circledet {
namespace {

ConvShape relu6(int channels, int kernel, int stride = 1, int groups = 1) {
    return {channels, kernel, stride, groups, Activation::relu6};
}

/// The layers at strides 16 and 32 that SSD reads.
std::vector<int> mobilenet_v2(NetworkBuilder& net) {
    struct Run {
        int channels;
        int blocks;
        int stride;
    };
    net.begin_stage(1);
    int x = net.conv_norm(NetworkBuilder::image, "conv_stem", "bn1", relu6(32, 3, 2));
    x = net.conv_norm(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1", relu6(32, 3, 1, 32));
    x = net.conv_norm(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2",
                      {.channels = 16, .kernel = 1, .activation = Activation::none});
    int stage = 1;
    int number = 0;
    int last_at_16 = 0;
    for (const Run& run : {Run{24, 2, 2}, {32, 3, 2}, {64, 4, 2}, {96, 3, 1}, {160, 3, 2}, {320, 1, 1}}) {
        ++number;
        for (int block = 0; block < run.blocks; ++block) {
            const std::string name = fmt::format("blocks.{}.{}.", number, block);
            const int stride = block == 0 ? run.stride : 1;
            const int wide = 6 * net.channels(x);
            int y = net.conv_norm(x, name + "conv_pw", name + "bn1", relu6(wide, 1));
            if (stage == 4) last_at_16 = y;
            if (stride == 2) net.begin_stage(++stage);
            y = net.conv_norm(y, name + "conv_dw", name + "bn2", relu6(wide, 3, stride, wide));
            y = net.conv_norm(y, name + "conv_pwl", name + "bn3",
                              {.channels = run.channels, .kernel = 1, .activation = Activation::none});
            x = block == 0 ? y : net.add(y, x);
        }
    }
    x = net.conv_norm(x, "conv_head", "bn2", relu6(1280, 1));
    net.begin_stage(0);
    return {last_at_16, x};
}

/// A level's two outputs. `input(part)` adds the layers before each, and `suffix` ends the weights' names.
template <class Input>
void predict(NetworkBuilder& net, const SsdCoding& coding, std::size_t level, const std::string& suffix,
             const Input& input) {
    const auto anchors = static_cast<int>(coding.levels.at(level).sizes.size());
    for (const auto& [part, width] : {std::pair{"boxes", 4}, {"classes", 1 + coding.classes}}) {
        net.output(net.head(input(part), fmt::format("head.{}{}", part, suffix), anchors * width, 3),
                   fmt::format("{}{}", part, level));
    }
}

/// Adds four ever coarser levels to `levels`, and a predictor to each.
void multibox(NetworkBuilder& net, std::vector<int> levels, bool separable, const SsdHead& head) {
    for (const int channels : {512, 256, 256, 128}) {
        const std::string name = fmt::format("extra{}", levels.size());
        const int half = channels / 2;
        int x = net.conv_norm(levels.back(), name + ".narrow", relu6(half, 1));
        if (separable) x = net.conv_norm(x, name + ".spread", relu6(half, 3, 2, half));
        levels.push_back(net.conv_norm(x, name, separable ? relu6(channels, 1) : relu6(channels, 3, 2)));
    }
    for (std::size_t level = 0; level < levels.size(); ++level)
        predict(net, head.coding(), level, std::to_string(level), [&](const char*) { return levels[level]; });
}

}  // namespace

void ssd_mobilenet_v2(NetworkBuilder& net, const SsdHead& head) {
    multibox(net, mobilenet_v2(net), true, head);
}

void ssd_inception_v2(NetworkBuilder& net, const SsdHead& head) {
    multibox(net, inception_v2(net), false, head);
}

void ssd_fpn(NetworkBuilder& net, const Pyramid& backbone, int depth, const RetinaHead& head) {
    constexpr int width = 256;
    // Levels are numbered by the logarithm of their stride.
    const auto lateral = [&](int number) {
        return net.conv_bias(backbone.at(number - 2), fmt::format("fpn.lateral{}", number),
                             {.channels = width, .kernel = 1, .activation = Activation::none});
    };
    int sum = lateral(5);
    std::vector<int> levels{sum};
    for (int number = 4; number >= std::countr_zero(static_cast<unsigned>(head.stride)); --number) {
        const int coarser = net.upsample(sum);
        sum = net.add(lateral(number), coarser);
        levels.insert(levels.begin(), net.conv_norm(sum, fmt::format("fpn.p{}", number), relu6(width, 3)));
    }
    for (const char* name : {"fpn.p6", "fpn.p7"})
        levels.push_back(net.conv_norm(levels.back(), name, relu6(width, 3, 2)));
    for (std::size_t level = 0; level < levels.size(); ++level) {
        predict(net, head.coding(), level, "", [&](const char* part) {
            int x = levels[level];
            for (int i = 0; i < depth; ++i) {
                const std::string name = fmt::format("tower.{}{}", part, i);
                x = net.conv_norm(x, name + ".conv", fmt::format("{}.bn{}", name, level), relu6(width, 3));
            }
            return x;
        });
    }
}

}  // namespace circledet
