#include "zoo/yolo.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include <fmt/format.h>

#include "base/files.hpp"
#include "zoo/normalisation.hpp"

namespace circledet {
namespace {

/// How many floats a file of these layers holds.
std::size_t value_count(std::span<const Layer> layers) {
    std::size_t count = 0;
    for (const WeightSlot& slot : weight_slots({layers.begin(), layers.end()})) count += slot.count();
    return count;
}

std::size_t whole_count(int classes) {
    NetworkBuilder net;
    yolov4_tiny(net, {.classes = classes});
    return value_count(net.network());
}

/// What follows the header: three numbers of a version, and the count of images seen.
std::string_view without_header(std::string_view bytes) {
    std::array<std::int32_t, 3> version{};
    if (bytes.size() < sizeof version + sizeof(std::uint64_t)) return {};
    std::memcpy(version.data(), bytes.data(), sizeof version);
    const bool long_count = std::int64_t{10} * version[0] + version[1] >= 2;
    return bytes.substr(sizeof version + (long_count ? sizeof(std::uint64_t) : sizeof(std::uint32_t)));
}

}  // namespace

void yolov4_tiny(NetworkBuilder& net, const YoloHead& head) {
    const auto conv = [&](int number, int x, int channels, int kernel, int stride = 1) {
        return net.conv_norm(x, fmt::format("layer{}", number),
                             {channels, kernel, stride, 1, Activation::leaky_relu});
    };
    const int maps = 3 * (5 + head.classes);
    net.begin_stage(1);
    int x = conv(0, NetworkBuilder::image, 32, 3, 2);
    net.begin_stage(2);
    x = conv(1, x, 64, 3, 2);
    int joined = 0;
    for (int i = 0; i < 3; ++i) {
        const int first = 2 + 8 * i;
        const int channels = 64 << i;
        x = conv(first, x, channels, 3);
        const int half = net.append({.op = Op::last_channels, .inputs = {x}, .channels = channels / 2});
        const int once = conv(first + 2, half, channels / 2, 3);
        const int twice = conv(first + 3, once, channels / 2, 3);
        joined = conv(first + 5, net.concat({twice, once}), channels, 1);
        x = net.max_pool(net.concat({x, joined}), 2);
        net.begin_stage(3 + i);
    }
    x = conv(26, x, 512, 3);
    net.begin_stage(0);
    x = conv(27, x, 256, 1);
    net.output(net.head(conv(28, x, 512, 3), "layer29", maps), "coarse");
    x = net.concat({net.upsample(conv(32, x, 128, 1)), joined});
    net.output(net.head(conv(35, x, 256, 3), "layer36", maps), "fine");
}

void load_darknet(Model& model, const fs::path& file) {
    const std::string bytes = read_file(file);
    std::string_view rest = without_header(bytes);
    const std::span<const Layer> layers(model.network.begin(),
                                        std::ranges::find_if(model.network, &Layer::head));
    // The file has no names or shapes, so only its size tells whose it is.
    const std::size_t count = rest.size() / sizeof(float);
    const std::size_t least = whole_count(1);
    const bool whole = count >= least && (count - least) % (whole_count(2) - least) == 0;
    if (rest.size() % sizeof(float) != 0 || (!whole && count != value_count(layers))) {
        throw Error(
            fmt::format("{}: by its size of {} bytes, this is neither Darknet's yolov4-tiny.conv.29 nor a "
                        "whole .weights file of YOLOv4-tiny",
                        file.string(), bytes.size()));
    }
    for (const Layer& layer : layers) {
        if (layer.name.empty()) continue;
        for (const std::string& name :
             {layer.norm + ".bias", layer.norm + ".weight", layer.norm + ".running_mean",
              layer.norm + ".running_var", layer.name + ".weight"}) {
            std::vector<float>& values = model.weights.at(name).values;
            std::memcpy(values.data(), rest.data(), values.size() * sizeof(float));
            rest.remove_prefix(values.size() * sizeof(float));
            const float lowest = name.ends_with("_var") ? 0 : -INFINITY;
            if (!std::ranges::all_of(values,
                                     [&](float value) { return std::isfinite(value) && value >= lowest; }))
                throw Error(fmt::format("{}: the values of {} are damaged", file.string(), name));
        }
    }
    refit_input(model.network[1], {{0, 0, 0}, {1, 1, 1}}, model.weights);
}

}  // namespace circledet
