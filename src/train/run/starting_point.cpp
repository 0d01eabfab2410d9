#include "train/run/starting_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"
#include "heads/change_classes.hpp"
#include "heads/dense_head.hpp"
#include "zoo/architecture.hpp"
#include "zoo/dinov2.hpp"
#include "zoo/timm.hpp"

namespace circledet {
namespace {

NetworkConfig network_of(const Model& model, const fs::path& file) {
    return about(file, [&] { return parse_config(model.config).network; });
}

/// Classes that are learned apart from objects share the odds that the start gave an object.
void share_odds(Model& model, const std::vector<std::string>& known) {
    const std::vector<std::string>& classes = model.info.classes;
    Tensor& bias = model.weights.at(std::ranges::find_if(model.network, &Layer::head)->name + ".bias");
    for (std::size_t c = 0; c < classes.size(); ++c) {
        if (known.size() == 1 || std::ranges::find(known, classes[c]) == known.end())
            bias.values[c] += static_cast<float>(std::log(ratio(known.size(), classes.size())));
    }
}

/// New classes start with equal kernels, and what tells two classes apart reaches the layers below only
/// through the difference of theirs. Left equal, even red and green are not told apart in a short run.
void set_new_classes_apart(Model& model, const std::vector<std::string>& known, std::uint64_t seed,
                           double strength) {
    if (model.info.class_count() == 1) return;
    std::vector<bool> scores_new_class;  // For each map.
    for (const MapGroup& group : map_groups(head_of(model.info))) {
        for (int i = 0; i < group.count; ++i) {
            scores_new_class.push_back(group.by_class && group.name != "size" &&
                                       std::ranges::find(known, model.info.classes[i]) == known.end());
        }
    }
    Random random({seed});
    std::size_t map = 0;
    for (const WeightSlot& slot : weight_slots(model.network)) {
        if (!model.network[slot.layer].head || slot.role != WeightSlot::Role::kernel) continue;
        const std::size_t width = slot.count() / slot.shape[0];
        for (std::int64_t i = 0; i < slot.shape[0]; ++i) {
            if (!scores_new_class.at(map++)) continue;
            const std::span row = std::span(model.weights.at(slot.name).values).subspan(i * width, width);
            const double reach =
                strength *
                std::sqrt(ratio(std::inner_product(row.begin(), row.end(), row.begin(), 0.0), width));
            for (float& value : row) value += static_cast<float>(random.uniform(-reach, reach));
        }
    }
}

/// large takes its transformer from the backbone file, and its convolutions from a stored model.
void start_large(const TrainOptions& options, Model& model) {
    if (options.backbone.empty() || options.from == "scratch")
        throw Error(
            "a new large network needs DINOv2's file as TrainOptions::backbone, and a model for its "
            "convolutions");
    load_dinov2(model, options.backbone);
    const fs::path file = options.from.empty() ? shipped_model() : fs::path(options.from);
    const Model donor = read_float_model(file);
    about(file, [&] { copy_backbone(donor.weights, model); });
    model.trained_on = donor.trained_on;
}

std::string config_name(const TrainOptions& options) {
    if (!options.config.empty()) return options.config;
    const bool new_network =
        options.from.empty() && (!options.backbone.empty() || names_network("", options.settings));
    return new_network || options.from == "scratch" ? "nano" : "fine-tune";
}

}  // namespace

Config requested_config(const TrainOptions& options) {
    Config config = with_settings(load_config(config_name(options)), options.settings);
    set_budget(config.schedule, options.epochs, options.minutes);
    return config;
}

fs::path stored_start(const TrainOptions& options, const Config& config) {
    const bool new_large = config.network.backbone == dinov2_backbone && !options.backbone.empty();
    if (new_large || options.from == "scratch" || (options.from.empty() && !options.backbone.empty()))
        return {};
    if (!options.backbone.empty()) throw Error("give a model to start from or a backbone, not both");
    fs::path file = options.from.empty() ? shipped_model() : fs::path(options.from);
    const NetworkConfig network = network_of(read_model_metadata(file), file);
    if (network == config.network || !names_network(options.config, options.settings)) return file;
    if (options.from.empty()) return {};
    throw Error(fmt::format(
        "{}: this model has another network ({}) than the config asks for; leave TrainOptions::config out to "
        "keep the model's",
        file.string(), network.backbone));
}

StartingPoint starting_point(const TrainOptions& options, Config config,
                             const std::vector<std::string>& classes) {
    StartingPoint start;
    Model& model = start.model;
    if (const fs::path file = stored_start(options, config); !file.empty()) {
        model = read_float_model(file);
        config.network = network_of(model, file);
        config.loss.classes_apart &= model.info.encoding.kind == DenseHead::kind;
        const std::vector<std::string> known = model.info.classes;
        change_classes(model, classes);
        if (classes != known) model.info.colour_weights.clear();
        if (config.loss.classes_apart) share_odds(model, known);
        start.unchanged = model;
        set_new_classes_apart(model, known, config.seed, config.loss.classes_apart ? 2 : 4);
        start.new_classes = classes.size() > 1 && std::ranges::any_of(classes, [&](const std::string& name) {
                                return std::ranges::find(known, name) == known.end();
                            });
        start.description = options.from.empty() ? "the shipped model" : options.from;
    } else {
        // timm has no weights for slim, so the file's backbone takes its place.
        if (config.network.backbone == "slim" && !options.backbone.empty())
            config.network.backbone = backbone_in(options.backbone);
        model.info = {.classes = classes,
                      .encoding = config.network.encoding(),
                      .first_size = config.network.anchor_size};
        model.network = build_network(config.network.backbone, config.network.attention, head_of(model.info));
        model.weights = initial_weights(model.network, head_of(model.info), config.seed);
        if (config.network.backbone == dinov2_backbone) {
            start_large(options, model);
            start.description = options.backbone.string();
        } else if (options.backbone.empty()) {
            // These two protect features that were learned before.
            config.schedule.backbone_rate = 1;
            config.schedule.frozen_stages = 0;
            start.description = "random weights";
        } else {
            load_backbone(model, options.backbone);
            start.description = options.backbone.string();
        }
    }
    start.config = config;
    return start;
}

}  // namespace circledet
