#include "zoo/architecture.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/random.hpp"
#include "circledet/error.hpp"
#include "zoo/backbones.hpp"
#include "zoo/dinov2.hpp"
#include "zoo/ssd.hpp"
#include "zoo/yolo.hpp"

namespace circledet {
namespace {

/// The widths of a top-down neck.
struct NeckShape {
    int coarse;      ///< At strides 8 to 32.
    int fine;        ///< At stride 4.
    bool separable;  ///< Depthwise and 1 x 1 convolutions take the place of 3 x 3 ones.
};

/// Adds each level to the one below it, and ends in one head for all maps.
void top_down(NetworkBuilder& net, const Pyramid& pyramid, const NeckShape& shape, int maps) {
    const auto mix = [&](int x, const std::string& name, int channels, int depthwise_kernel) {
        if (!shape.separable) return net.conv_norm(x, name, {.channels = channels});
        const int width = net.channels(x);
        x = net.conv_norm(x, name + ".spread",
                          {.channels = width, .kernel = depthwise_kernel, .groups = width});
        return net.conv_norm(x, name, {.channels = channels, .kernel = 1});
    };
    const auto lateral = [&](int level, int channels) {
        return net.conv_norm(pyramid.at(level), fmt::format("neck.lateral{}", level),
                             {.channels = channels, .kernel = 1});
    };
    int x = lateral(3, shape.coarse);
    for (int level = 2; level >= 0; --level) {
        const int coarser = net.upsample(x);
        x = net.add(lateral(level, net.channels(x)), coarser);
        x = mix(x, fmt::format("neck.mix{}", level), level == 2 ? shape.coarse : shape.fine,
                level == 0 ? 3 : 5);
    }
    net.output(net.head(x, "head", maps));
}

/// CenterNet's DLAUp without deformable convolutions, and a branch for each group of maps.
void dla_up(NetworkBuilder& net, Pyramid levels, const Head& head) {
    for (int target = 2; target >= 0; --target) {
        const int channels = net.channels(levels.at(target));
        for (int i = target + 1; i < 4; ++i) {
            const std::string name = fmt::format("neck.ida{}.{}", target, i - target);
            int x = net.conv_norm(levels.at(i), name + ".project", {.channels = channels, .kernel = 1});
            x = net.deconv(x, name + ".up", 2);
            levels.at(i) =
                net.conv_norm(net.concat({levels.at(i - 1), x}), name + ".node", {.channels = channels});
        }
    }
    std::vector<int> branches;
    for (const MapGroup& group : map_groups(head)) {
        const std::string name = "head." + group.name;
        branches.push_back(
            net.head(net.conv_bias(levels[3], name + ".hidden", {.channels = 256}), name, group.count));
    }
    net.output(net.concat(branches));
}

/// DINOv2 knows what a fruit is, and the convolutions know where its edge is.
void joint_neck(NetworkBuilder& net, const std::array<int, 2>& tokens, const Pyramid& pyramid, int maps) {
    const auto lateral = [&](int level, int channels) {
        return net.conv_norm(pyramid.at(level), fmt::format("neck.lateral{}", level),
                             {.channels = channels, .kernel = 1});
    };
    int x = net.concat({tokens[0], tokens[1]});
    x = net.conv_norm(net.dropout(x, net.channels(x), 0.15F), "neck.tokens", {.channels = 128, .kernel = 1});
    // The deep convolutions know the training photos by heart, and the neck would lean on them alone.
    x = net.add(x, net.dropout(lateral(2, 128), 1, 0.5F));
    for (const char* name : {"neck.block0", "neck.block1"}) x = residual_block(net, x, x, name, 1);
    for (const auto& [level, channels] : {std::pair{1, 96}, {0, 48}}) {
        const std::string name = fmt::format("neck.mix{}", level);
        const int coarser =
            net.upsample(net.conv_norm(x, name + ".narrow", {.channels = channels, .kernel = 1}));
        x = net.add(lateral(level, channels), coarser);
        x = residual_block(net, x, x, name, 1);
    }
    net.output(net.head(x, "head", maps));
}

/// One for each output map.
std::vector<float> starting_biases(const Head& head) {
    std::vector<float> biases;
    for (const MapGroup& group : map_groups(head)) biases.insert(biases.end(), group.count, group.start);
    return biases;
}

void fill_kernel(const Layer& layer, Tensor& kernel, Random& random) {
    if (layer.op == Op::deconv) {
        const auto tent = [&](std::size_t i) {
            return 1 -
                   std::abs(static_cast<double>(i % layer.kernel) - (layer.kernel - 1) / 2.0) / layer.stride;
        };
        for (std::size_t i = 0; i < kernel.values.size(); ++i) {
            kernel.values[i] = static_cast<float>(tent(i) * tent(i / layer.kernel));  // Bilinear.
        }
        return;
    }
    const double fan_in = static_cast<double>(kernel.values.size()) / layer.channels;
    const double bound = (layer.head ? 0.1 : 1) / std::sqrt(fan_in);
    for (float& value : kernel.values) value = static_cast<float>(random.uniform(-bound, bound));
}

void require(bool holds, std::string_view rule, std::string_view kind) {
    if (!holds) throw Error(fmt::format("with network.targets={}, {}", kind, rule));
}

template <class Kind>
void require_plain_boxes(const Kind& head, bool attention) {
    require(head.outline == Outline::box, "network.head must be box", Kind::kind);
    require(!attention, "network.attention must be false", Kind::kind);
}

void add_layers(NetworkBuilder& net, const std::string& backbone, bool attention, const SsdHead& head) {
    require_plain_boxes(head, attention);
    require(head.stride == 16, "network.stride must be 16", SsdHead::kind);
    if (backbone == "mobilenetv2") return ssd_mobilenet_v2(net, head);
    require(backbone == "inceptionv2", "network.backbone must be mobilenetv2 or inceptionv2", SsdHead::kind);
    ssd_inception_v2(net, head);
}

void add_layers(NetworkBuilder& net, const std::string& backbone, bool attention, const RetinaHead& head) {
    require_plain_boxes(head, attention);
    require(head.stride == 4 || head.stride == 8 || head.stride == 16, "network.stride must be 4, 8 or 16",
            RetinaHead::kind);
    if (backbone == "resnet50") return ssd_fpn(net, bottleneck_resnet(net, 6), 4, head);
    require(backbone == "resnet101", "network.backbone must be resnet50 or resnet101", RetinaHead::kind);
    ssd_fpn(net, bottleneck_resnet(net, 23), 2, head);
}

void add_layers(NetworkBuilder& net, const std::string& backbone, bool attention, const YoloHead& head) {
    require_plain_boxes(head, attention);
    require(head.stride == 16, "network.stride must be 16", YoloHead::kind);
    require(backbone == "csp-tiny", "network.backbone must be csp-tiny", YoloHead::kind);
    yolov4_tiny(net, head);
}

/// For any head of heatmaps.
template <class Kind>
void add_layers(NetworkBuilder& net, const std::string& backbone, bool attention, const Kind& head) {
    require(head.stride == 4, "network.stride must be 4", Kind::kind);
    const auto maps = static_cast<int>(starting_biases(head).size());
    if (backbone == "slim") {
        top_down(net, slim(net, attention), {.coarse = 48, .fine = 32, .separable = false}, maps);
    } else if (backbone == "mobilenetv4") {
        top_down(net, mobilenetv4(net, attention), {.coarse = 64, .fine = 32, .separable = true}, maps);
    } else if (backbone == "resnet18") {
        top_down(net, resnet18(net, attention), {.coarse = 96, .fine = 48, .separable = false}, maps);
    } else if (backbone == dinov2_backbone) {
        const std::array<int, 2> tokens = dinov2(net);
        joint_neck(net, tokens, mobilenetv4(net, attention, 3), maps);
    } else if (backbone == "dla34") {
        dla_up(net, dla34(net, attention), head);
    } else {
        throw Error(fmt::format("network.backbone must be one of slim, {}, {}, but is \"{}\"",
                                fmt::join(timm_backbones, ", "), dinov2_backbone, backbone));
    }
}

}  // namespace

Network build_network(const std::string& backbone, bool attention, const Head& head) {
    NetworkBuilder net;
    std::visit([&](const auto& kind) { add_layers(net, backbone, attention, kind); }, head);
    return net.network();
}

Weights initial_weights(const Network& network, const Head& head, std::uint64_t seed) {
    using Role = WeightSlot::Role;
    const std::vector<float> biases = starting_biases(head);
    Random random({seed});
    Weights weights;
    int map = 0;
    for (const WeightSlot& slot : weight_slots(network)) {
        const Layer& layer = network[slot.layer];
        const bool unit = slot.role == Role::gain || slot.role == Role::variance;
        Tensor tensor{slot.shape, std::vector<float>(slot.count(), unit ? 1.0F : 0.0F)};
        if (slot.role == Role::kernel) fill_kernel(layer, tensor, random);
        if (slot.role == Role::bias && layer.head) {
            for (float& value : tensor.values) value = biases.at(map++);
        }
        weights[slot.name] = std::move(tensor);
    }
    return weights;
}

}  // namespace circledet
