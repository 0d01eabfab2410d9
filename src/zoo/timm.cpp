#include "zoo/timm.hpp"

#include <array>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "model/safetensors.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

/// timm's networks take (pixel - mean) / deviation by channel. The first kernel absorbs the other scale, and
/// its batch norm the other mean. Only the colour of the padding changes.
void refit_input(const Layer& first, Weights& weights) {
    constexpr std::array mean{123.675F, 116.28F, 103.53F};
    constexpr std::array deviation{58.395F, 57.12F, 57.375F};
    std::vector<float>& kernel = weights.at(first.name + ".weight").values;
    std::vector<float>& running_mean = weights.at(first.norm + ".running_mean").values;
    const auto taps = static_cast<std::size_t>(first.kernel) * first.kernel;
    for (std::size_t i = 0; i < kernel.size(); ++i) {
        const std::size_t channel = i / taps % 3;
        running_mean[i / taps / 3] += kernel[i] * (mean.at(channel) - pad_value) / deviation.at(channel);
        kernel[i] *= pixel_scale / deviation.at(channel);
    }
}

/// The first of the backbone's tensors that `pretrained` lacks, or has in another shape.
std::optional<std::string> missing_tensor(const Network& network, const Weights& pretrained) {
    for (const WeightSlot& slot : weight_slots(network)) {
        if (network[slot.layer].stage == 0) continue;
        const auto found = pretrained.find(slot.name);
        if (found == pretrained.end() || found->second.shape != slot.shape) return slot.name;
    }
    return std::nullopt;
}

}  // namespace

std::string backbone_in(const std::filesystem::path& file) {
    const Weights pretrained = read_safetensors(file).tensors;
    for (const char* backbone : timm_backbones) {
        if (!missing_tensor(build_network(backbone, false, {}, 1), pretrained)) return backbone;
    }
    throw Error(fmt::format("{}: these are not timm's fp32 weights for any of {}", file.string(),
                            fmt::join(timm_backbones, ", ")));
}

void load_backbone(Model& model, const std::filesystem::path& file) {
    const Weights pretrained = read_safetensors(file).tensors;
    if (const std::optional<std::string> missing = missing_tensor(model.network, pretrained)) {
        throw Error(
            fmt::format("{}: these weights are for another backbone than the config's: there is no fp32 "
                        "tensor {} of the right shape",
                        file.string(), *missing));
    }
    for (const WeightSlot& slot : weight_slots(model.network)) {
        if (model.network[slot.layer].stage > 0) model.weights[slot.name] = pretrained.at(slot.name);
    }
    about(file, [&] { check_network(model.network, model.weights); });
    refit_input(model.network[1], model.weights);
}

}  // namespace circledet
