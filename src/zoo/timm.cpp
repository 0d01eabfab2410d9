#include "zoo/timm.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/safetensors.hpp"
#include "zoo/architecture.hpp"
#include "zoo/normalisation.hpp"
#include "zoo/yolo.hpp"

namespace circledet {
namespace {

constexpr Normalisation inception{{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};

/// How far the means that the first batch norm has seen are from those that ImageNet's mean colour would
/// give.
double misfit(const Normalisation& tried, const Layer& first, const Weights& weights) {
    const std::vector<float>& kernel = weights.at(first.name + ".weight").values;
    std::vector<float> errors = weights.at(first.norm + ".running_mean").values;
    const auto taps = static_cast<std::size_t>(first.kernel) * first.kernel;
    for (std::size_t i = 0; i < kernel.size(); ++i) {
        const std::size_t c = i / taps % 3;
        errors[i / taps / 3] -=
            kernel[i] * (imagenet_normalisation.mean.at(c) - tried.mean.at(c)) / tried.deviation.at(c);
    }
    const std::vector<float>& variances = weights.at(first.norm + ".running_var").values;
    double sum = 0;
    for (std::size_t i = 0; i < errors.size(); ++i)
        sum += errors[i] * errors[i] / (variances[i] + batch_norm_epsilon);
    return sum;
}

/// The weights file does not state it; the config that timm publishes beside it does.
Normalisation normalisation_of(const fs::path& file, const Layer& first, const Weights& weights) {
    for (const fs::path& config :
         {fs::path(file).replace_extension(".json"), file.parent_path() / "config.json"}) {
        if (!fs::is_regular_file(config)) continue;
        const Json stated = member(read_json(config), "pretrained_cfg");
        if (stated.is_null()) continue;
        return about(config, [&] {
            const Normalisation found{stated.at("mean"), stated.at("std")};
            if (!(std::ranges::min(found.deviation) > 0)) throw Error("pretrained_cfg.std must be above 0");
            return found;
        });
    }
    if (misfit(imagenet_normalisation, first, weights) <= misfit(inception, first, weights))
        return imagenet_normalisation;
    throw Error(file.string() +
                ": these weights do not seem to expect ImageNet's normalisation; put the model's "
                "config.json beside them, which states theirs");
}

/// ResNet-101 is ResNet-50 with more units in its third stage. Given the smaller one's weights, these keep
/// their random ones, with a last gain of 0 so that they change nothing at first.
void add_idle_units(const Model& model, Weights& pretrained) {
    if (!pretrained.contains("layer3.5.conv3.weight") || pretrained.contains("layer3.6.conv1.weight")) return;
    for (auto [name, tensor] : model.weights) {
        if (!name.starts_with("layer3.")) continue;
        if (name.ends_with("bn3.weight")) std::ranges::fill(tensor.values, 0.0F);
        pretrained.try_emplace(name, std::move(tensor));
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
        if (!missing_tensor(build_network(backbone, false, {}), pretrained)) return backbone;
    }
    throw Error(fmt::format("{}: these are not timm's weights for any of {}", file.string(),
                            fmt::join(timm_backbones, ", ")));
}

void copy_backbone(const Weights& pretrained, Model& model) {
    if (const std::optional<std::string> missing = missing_tensor(model.network, pretrained)) {
        throw Error("these weights are for another backbone than the config's: there is no tensor " +
                    *missing + " of the right shape");
    }
    for (const WeightSlot& slot : weight_slots(model.network)) {
        if (model.network[slot.layer].stage > 0) model.weights[slot.name] = pretrained.at(slot.name);
    }
    check_network(model.network, model.weights);
}

void load_backbone(Model& model, const fs::path& file) {
    if (model.info.encoding.kind == YoloHead::kind) return load_darknet(model, file);
    Weights pretrained = read_safetensors(file).tensors;
    add_idle_units(model, pretrained);
    about(file, [&] { copy_backbone(pretrained, model); });
    refit_input(model.network[1], normalisation_of(file, model.network[1], model.weights), model.weights);
}

}  // namespace circledet
