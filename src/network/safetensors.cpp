#include "network/safetensors.hpp"

#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "circledet/error.hpp"
#include "data/files.hpp"
#include "data/json.hpp"
#include "network/architecture.hpp"

namespace circledet {
namespace {

Safetensors parse(std::string_view bytes) {
    std::uint64_t header_size = 0;
    if (bytes.size() >= sizeof header_size) std::memcpy(&header_size, bytes.data(), sizeof header_size);
    if (header_size == 0 || header_size > bytes.size() - sizeof header_size) {
        throw Error("not a whole safetensors file");
    }
    const Json header = parse_json(bytes.substr(sizeof header_size, header_size));
    const std::string_view data = bytes.substr(sizeof header_size + header_size);
    Safetensors content;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") {
            content.metadata = entry.get<Metadata>();
        } else if (entry.at("dtype") == "F32") {
            const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
            if (begin > end || end > data.size()) throw Error("not a whole safetensors file");
            Tensor& tensor = content.tensors[name];
            tensor = {entry.at("shape"), std::vector<float>((end - begin) / sizeof(float))};
            if (tensor.values.empty()) continue;
            std::memcpy(tensor.values.data(), &data[begin], tensor.values.size() * sizeof(float));
        }
    }
    return content;
}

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

Safetensors read_safetensors(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    return about(file, [&] { return parse(bytes); });
}

void write_safetensors(const Safetensors& content, const std::filesystem::path& file) {
    Json header{{"__metadata__", content.metadata}};
    std::size_t end = 0;
    for (const auto& [name, tensor] : content.tensors) {
        const std::size_t begin = end;
        end += tensor.values.size() * sizeof(float);
        header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
    }
    const std::string text = header.dump();
    const std::uint64_t header_size = text.size();
    std::string bytes;
    bytes.reserve(sizeof header_size + header_size + end);
    bytes.append(reinterpret_cast<const char*>(&header_size), sizeof header_size).append(text);
    for (const auto& [name, tensor] : content.tensors) {
        bytes.append(reinterpret_cast<const char*>(tensor.values.data()),
                     tensor.values.size() * sizeof(float));
    }
    write_file(file, bytes, Durability::synced);
}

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
