#include "zoo/inception.hpp"

#include <string>

#include <fmt/format.h>

namespace circledet {
namespace {

/// The widths of a block's branches.
struct Mixed {
    const char* name;
    int plain;                 ///< A 1 x 1. With 0 there is none, and the block halves the map.
    std::vector<int> shallow;  ///< A 1 x 1, and then 3 x 3s.
    std::vector<int> deep;
    int pooled = 0;  ///< A 1 x 1 after a pool.
    Op pool = Op::mean_pool;
};

/// A 1 x 1 and then 3 x 3s, the last of which has the stride.
int branch(NetworkBuilder& net, int x, const std::string& name, const std::vector<int>& widths,
           int stride = 1) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
        x = net.conv_norm(x, fmt::format("{}.{}", name, i),
                          {.channels = widths[i],
                           .kernel = i == 0 ? 1 : 3,
                           .stride = i + 1 == widths.size() ? stride : 1,
                           .activation = Activation::relu6});
    }
    return x;
}

int mixed(NetworkBuilder& net, int x, const Mixed& block) {
    const std::string name = fmt::format("mixed_{}.", block.name);
    const int stride = block.plain == 0 ? 2 : 1;
    std::vector<int> branches;
    if (stride == 1) branches.push_back(branch(net, x, name + "plain", {block.plain}));
    branches.push_back(branch(net, x, name + "shallow", block.shallow, stride));
    branches.push_back(branch(net, x, name + "deep", block.deep, stride));
    const int pooled = net.append(
        {.op = block.pool, .inputs = {x}, .channels = net.channels(x), .kernel = 3, .stride = stride});
    branches.push_back(stride == 1 ? branch(net, pooled, name + "pooled", {block.pooled}) : pooled);
    return net.concat(branches);
}

}  // namespace

std::vector<int> inception_v2(NetworkBuilder& net) {
    net.begin_stage(1);
    int x = net.conv_norm(
        NetworkBuilder::image, "stem.spread", "",
        {.channels = 24, .kernel = 7, .stride = 2, .groups = 3, .activation = Activation::none});
    x = branch(net, x, "stem", {64});
    net.begin_stage(2);
    x = branch(net, net.max_pool(x, 3), "conv2", {64, 192});
    net.begin_stage(3);
    x = mixed(net, net.max_pool(x, 3), {"3b", 64, {64, 64}, {64, 96, 96}, 32});
    x = mixed(net, x, {"3c", 64, {64, 96}, {64, 96, 96}, 64});
    net.begin_stage(4);
    x = mixed(net, x, {"4a", 0, {128, 160}, {64, 96, 96}, 0, Op::max_pool});
    x = mixed(net, x, {"4b", 224, {64, 96}, {96, 128, 128}, 128});
    const int middle = mixed(net, x, {"4c", 192, {96, 128}, {96, 128, 128}, 128});
    x = mixed(net, middle, {"4d", 160, {128, 160}, {128, 160, 160}, 96});
    x = mixed(net, x, {"4e", 96, {128, 192}, {160, 192, 192}, 96});
    net.begin_stage(5);
    x = mixed(net, x, {"5a", 0, {128, 192}, {192, 256, 256}, 0, Op::max_pool});
    x = mixed(net, x, {"5b", 352, {192, 320}, {160, 224, 224}, 128});
    x = mixed(net, x, {"5c", 352, {192, 320}, {192, 224, 224}, 128, Op::max_pool});
    net.begin_stage(0);
    return {middle, x};
}

}  // namespace circledet
