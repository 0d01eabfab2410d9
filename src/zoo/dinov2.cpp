#include "zoo/dinov2.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <opencv2/core.hpp>

#include "base/files.hpp"
#include "model/safetensors.hpp"
#include "zoo/normalisation.hpp"

namespace circledet {
namespace {

constexpr int width = 384;
constexpr int hidden = 4 * width;
constexpr int heads = 6;
constexpr int blocks = 12;
constexpr int grid = 37;
constexpr int their_patch = 14;
/// So that the tokens lie on the convolutions' grid. The kernel shrinks each patch to the size that DINOv2
/// knows.
constexpr int patch = 16;

/// The published tensors, each as a matrix of `rows` rows.
class Published {
public:
    explicit Published(const fs::path& file) : tensors_(read_safetensors(file).tensors) {}

    [[nodiscard]] cv::Mat1f get(const std::string& name, int rows, int columns = 1) const {
        const auto found = tensors_.find(name);
        if (found == tensors_.end() || std::ssize(found->second.values) != rows * columns)
            throw Error("these are not the weights of facebook/dinov2-small: there is no tensor " + name +
                        " of the right size");
        return cv::Mat(found->second.values, true).reshape(1, rows);
    }

private:
    Weights tensors_;
};

using Matrices = std::map<std::string, cv::Mat1f>;

void import_patches(const Published& file, Matrices& ours) {
    // Each of their pixels is the mean of the part of our patch that it covers.
    constexpr float step = static_cast<float>(patch) / their_patch;
    cv::Mat1f shrink(their_patch, patch);
    shrink.forEach([](float& share, const int* at) {
        const auto row = static_cast<float>(at[0]);
        const auto column = static_cast<float>(at[1]);
        share = std::max(0.0F, std::min((row + 1) * step, column + 1) - std::max(row * step, column)) / step;
    });
    const cv::Mat1f kernel =
        file.get("embeddings.patch_embeddings.projection.weight", width * 3 * their_patch, their_patch);
    cv::Mat1f bias = file.get("embeddings.patch_embeddings.projection.bias", width);
    cv::Mat1f& wider = ours["dino.patches.weight"];
    for (int i = 0; i < width * 3; ++i) {
        const cv::Mat1f taps = kernel.rowRange(i * their_patch, (i + 1) * their_patch);
        bias(i / 3) += static_cast<float>(cv::sum(taps)[0]) * imagenet_normalisation.shift(i % 3);
        wider.push_back(cv::Mat1f(shrink.t() * taps * shrink * imagenet_normalisation.scale(i % 3)));
    }
    ours["dino.patches.bias"] = bias;
    const cv::Mat1f position = file.get("embeddings.position_embeddings", 1 + grid * grid, width);
    ours["dino.patches.position"] = position.rowRange(1, position.rows).t();
    ours["dino.patches.token"] = file.get("embeddings.cls_token", 1, width) + position.row(0);
}

void import_norm(const Published& file, const std::string& from, const std::string& to, Matrices& ours) {
    for (const char* part : {".weight", ".bias"}) ours[to + part] = file.get(from + part, width);
}

void import_block(const Published& file, int index, Matrices& ours) {
    const std::string from = fmt::format("encoder.layer.{}.", index);
    const std::string to = fmt::format("dino.{}.", index);
    // The layer scale that follows a linear layer becomes a part of it.
    const auto linear = [&](const std::vector<std::string>& parts, const char* name, cv::Size shape,
                            const std::string& scale = "") {
        cv::Mat1f weight;
        cv::Mat1f bias;
        for (const std::string& part : parts) {
            weight.push_back(file.get(from + part + ".weight", shape.height, shape.width));
            bias.push_back(file.get(from + part + ".bias", shape.height));
        }
        if (!scale.empty()) {
            const cv::Mat1f factors = file.get(from + scale + ".lambda1", width);
            weight = weight.mul(cv::repeat(factors, 1, shape.width));
            bias = bias.mul(factors);
        }
        ours[to + name + ".weight"] = weight.t();
        ours[to + name + ".bias"] = bias;
    };
    for (const char* norm : {"norm1", "norm2"}) import_norm(file, from + norm, to + norm, ours);
    linear({"attention.attention.query", "attention.attention.key", "attention.attention.value"}, "qkv",
           {width, width});
    linear({"attention.output.dense"}, "out", {width, width}, "layer_scale1");
    linear({"mlp.fc1"}, "fc1", {width, hidden});
    linear({"mlp.fc2"}, "fc2", {hidden, width}, "layer_scale2");
}

}  // namespace

std::array<int, 2> dinov2(NetworkBuilder& net) {
    const auto weighted = [&](Op op, int input, const std::string& name, int channels,
                              Activation activation = Activation::none) {
        return net.append({.op = op,
                           .inputs = {input},
                           .channels = channels,
                           .name = "dino." + name,
                           .bias = true,
                           .activation = activation,
                           .fixed = true});
    };
    int x = net.append({.op = Op::patches,
                        .inputs = {NetworkBuilder::image},
                        .channels = width,
                        .kernel = patch,
                        .name = "dino.patches",
                        .bias = true,
                        .fixed = true,
                        .grid = grid});
    const auto as_map = [&] {
        const int normed = weighted(Op::layer_norm, x, "norm", width);
        return net.append({.op = Op::token_map,
                           .inputs = {normed, NetworkBuilder::image},
                           .channels = width,
                           .stride = patch});
    };
    int middle = 0;
    for (int block = 0; block < blocks; ++block) {
        const std::string name = fmt::format("{}.", block);
        int y =
            weighted(Op::linear, weighted(Op::layer_norm, x, name + "norm1", width), name + "qkv", 3 * width);
        y = net.append({.op = Op::self_attention, .inputs = {y}, .channels = width, .groups = heads});
        x = net.add(x, weighted(Op::linear, y, name + "out", width));
        y = weighted(Op::linear, weighted(Op::layer_norm, x, name + "norm2", width), name + "fc1", hidden,
                     Activation::gelu);
        x = net.add(x, weighted(Op::linear, y, name + "fc2", width));
        if (block + 1 == 8) middle = as_map();
    }
    return {middle, as_map()};
}

void load_dinov2(Model& model, const fs::path& file) {
    const Published published(file);
    about(file, [&] {
        Matrices ours;
        import_patches(published, ours);
        for (int block = 0; block < blocks; ++block) import_block(published, block, ours);
        import_norm(published, "layernorm", "dino.norm", ours);
        for (const WeightSlot& slot : weight_slots(model.network)) {
            if (!model.network[slot.layer].fixed) continue;
            const cv::Mat1f& values = ours.at(slot.name);
            model.weights[slot.name] = {slot.shape, {values.begin(), values.end()}};
        }
    });
}

}  // namespace circledet
