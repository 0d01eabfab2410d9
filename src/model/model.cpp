#include "model/model.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "circledet/error.hpp"
#include "model/onnx.hpp"

namespace circledet {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the macro's own table.
NLOHMANN_JSON_SERIALIZE_ENUM(Op, {{Op::input, "input"},
                                  {Op::conv, "conv"},
                                  {Op::deconv, "deconv"},
                                  {Op::upsample, "upsample"},
                                  {Op::max_pool, "max_pool"},
                                  {Op::add, "add"},
                                  {Op::multiply, "multiply"},
                                  {Op::concat, "concat"},
                                  {Op::sigmoid, "sigmoid"},
                                  {Op::global_mean, "global_mean"},
                                  {Op::global_max, "global_max"},
                                  {Op::channel_mean, "channel_mean"},
                                  {Op::channel_max, "channel_max"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, op, inputs, channels, kernel, stride, groups, name, norm, bias,
                                   relu, head, stage)

namespace {

constexpr const char* network_key = "circledet.network";
constexpr const char* config_key = "circledet.config";

/// For each new output map, the old maps that it is the mean of.
std::vector<std::vector<int>> map_sources(const ModelInfo& old, const std::vector<std::string>& classes) {
    const int count = old.class_count();
    std::vector<std::vector<int>> sources;
    const auto add_classes = [&](int first) {
        for (const std::string& name : classes) {
            const bool known = std::ranges::find(old.classes, name) != old.classes.end();
            std::vector<int>& maps = sources.emplace_back();
            for (int c = 0; c < count; ++c) {
                if (!known || old.classes[c] == name) maps.push_back(first + c);
            }
        }
    };
    add_classes(0);
    const bool radius_by_class = !old.encoding.relative && !old.encoding.box;
    const int shared_end = radius_by_class ? count + 2 : old.encoding.channels(count);
    for (int map = count; map < shared_end; ++map) sources.push_back({map});
    if (radius_by_class) add_classes(shared_end);
    return sources;
}

/// Rebuilds a head's tensor, whose first row writes the map `first`, with a row for each of `sources`.
void remap_rows(Tensor& tensor, const std::vector<std::vector<int>>& sources, int first) {
    const std::size_t width = tensor.values.size() / tensor.shape[0];
    std::vector<float> values(sources.size() * width);
    for (std::size_t row = 0; row < sources.size(); ++row) {
        for (const int source : sources[row]) {
            for (std::size_t i = 0; i < width; ++i) {
                values[row * width + i] +=
                    tensor.values.at((source - first) * width + i) / static_cast<float>(sources[row].size());
            }
        }
    }
    tensor.shape[0] = static_cast<std::int64_t>(sources.size());
    tensor.values = std::move(values);
}

}  // namespace

Metadata model_metadata(const Model& model) {
    return {{model_info_key, to_metadata(model.info)},
            {network_key, nlohmann::json(model.network).dump()},
            {config_key, model.config},
            {trained_on_key, nlohmann::json(model.trained_on).dump()}};
}

Model model_from_metadata(const Metadata& metadata) {
    const auto text = [&](const char* key) { return metadata.contains(key) ? metadata.at(key) : ""; };
    Model model{.info = parse_model_info(text(model_info_key)), .config = text(config_key)};
    try {
        model.network = nlohmann::json::parse(text(network_key));
        model.trained_on = nlohmann::json::parse(text(trained_on_key));
    } catch (const nlohmann::json::exception& error) {
        throw Error(std::string("the model's metadata is damaged: ") + error.what());
    }
    return model;
}

void write_model(const Model& model, const std::filesystem::path& file) {
    write_file(file, to_onnx(model), Durability::synced);
}

Model read_model(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    return about(file, [&] { return from_onnx(bytes); });
}

Model read_float_model(const std::filesystem::path& file) {
    Model model = read_model(file);
    about(file, [&] {
        if (model.weights.empty()) throw Error("this is an int8 model; use the model that it was made from");
        check_network(model.network, model.weights);
    });
    return model;
}

void change_classes(Model& model, const std::vector<std::string>& classes) {
    const std::vector<std::vector<int>> sources = map_sources(model.info, classes);
    int first = 0;
    for (Layer& layer : model.network) {
        if (!layer.head) continue;
        std::vector<std::vector<int>> own;
        std::ranges::copy_if(sources, std::back_inserter(own), [&](const std::vector<int>& maps) {
            return maps[0] >= first && maps[0] < first + layer.channels;
        });
        remap_rows(model.weights.at(layer.name + ".weight"), own, first);
        remap_rows(model.weights.at(layer.name + ".bias"), own, first);
        first += std::exchange(layer.channels, static_cast<int>(own.size()));
    }
    model.network.back().channels = static_cast<int>(sources.size());
    model.info.classes = classes;
}

}  // namespace circledet
