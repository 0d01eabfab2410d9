#include "export/int8_layout.hpp"

#include <algorithm>

namespace circledet {
namespace {

std::string channels_last(OnnxGraph& graph, const std::string& value) {
    return graph.transposed(value, {0, 2, 3, 1});
}

std::string channels_first(OnnxGraph& graph, const std::string& value) {
    return graph.transposed(value, {0, 3, 1, 2});
}

}  // namespace

std::string four_channel_input(OnnxGraph& graph) {
    const std::string first_plane =
        graph.node("Slice", {input_name, graph.list({0}), graph.list({1}), graph.list({1})});
    return graph.joined({input_name, first_plane}, 1);
}

Tensor with_fourth_channel(const Tensor& kernel) {
    const std::int64_t filters = kernel.shape[0];
    const std::int64_t taps = kernel.shape[2] * kernel.shape[3];
    const std::int64_t width = kernel.shape[1] * taps;
    Tensor padded{{filters, 4, kernel.shape[2], kernel.shape[3]}, std::vector<float>(filters * 4 * taps)};
    for (std::int64_t filter = 0; filter < filters; ++filter) {
        const std::int64_t first_channel = kernel.shape[1] == 1 ? filter * 3 / filters : 0;
        std::copy_n(&kernel.values[filter * width], width,
                    &padded.values[(filter * 4 + first_channel) * taps]);
    }
    return padded;
}

std::string doubled(OnnxGraph& graph, const std::string& integers, int channels) {
    const auto twice = [&](const std::string& value, std::int64_t axis) {
        return graph.joined({value, value}, axis);
    };
    const std::string wide = graph.reshaped(twice(channels_last(graph, integers), 3), {1, 0, -1, channels});
    return channels_first(
        graph, graph.reshaped(twice(graph.reshaped(wide, {-1, 1, 0, channels}), 1), {1, -1, 0, channels}));
}

std::string pointwise_product(OnnxGraph& graph, const std::string& input, const std::string& name,
                              const Tensor& kernel, const std::vector<float>& bias) {
    const std::int64_t maps = kernel.shape[0];
    const std::string matrix =
        graph.transposed(graph.constant(name + ".weight", {maps, kernel.shape[1]}, kernel.values), {1, 0});
    const std::string product =
        channels_first(graph, graph.node("MatMul", {channels_last(graph, input), matrix}));
    return graph.node("Add", {product, graph.constant(name + ".bias", {1, maps, 1, 1}, bias)});
}

}  // namespace circledet
