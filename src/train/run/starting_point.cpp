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
#include "train/samples/training_set.hpp"
#include "zoo/architecture.hpp"
#include "zoo/dinov2.hpp"
#include "zoo/timm.hpp"

namespace circledet {
namespace {

/// The stored model to start from, if there is one. Its network then replaces `wanted`.
std::optional<Model> stored_model(const TrainOptions& options, NetworkConfig& wanted) {
    const bool new_large = wanted.backbone == dinov2_backbone && !options.backbone.empty();
    if (new_large || options.from == "scratch" || (options.from.empty() && !options.backbone.empty()))
        return std::nullopt;
    if (!options.backbone.empty()) throw Error("give a model to start from or a backbone, not both");
    const fs::path file = options.from.empty() ? shipped_model() : fs::path(options.from);
    Model model = read_float_model(file);
    const NetworkConfig network = about(file, [&] { return parse_config(model.config).network; });
    if (network == wanted || !names_network(options.config, options.settings)) {
        wanted = network;
        return model;
    }
    if (options.from.empty()) return std::nullopt;
    throw Error(fmt::format(
        "{}: this model has another network ({}) than the config asks for; leave TrainOptions::config out to "
        "keep the model's",
        file.string(), network.backbone));
}

/// New classes start with equal kernels, and what tells two classes apart reaches the layers below only
/// through the difference of theirs. Left equal, even red and green are not told apart in a short run.
void set_new_classes_apart(Model& model, const std::vector<std::string>& known, std::uint64_t seed) {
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
                4 * std::sqrt(ratio(std::inner_product(row.begin(), row.end(), row.begin(), 0.0), width));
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

StartingPoint starting_point(const TrainOptions& options, Config config,
                             const std::vector<std::string>& classes) {
    StartingPoint start;
    Model& model = start.model;
    if (std::optional<Model> stored = stored_model(options, config.network)) {
        model = std::move(*stored);
        const std::vector<std::string> known = model.info.classes;
        change_classes(model, classes);
        set_new_classes_apart(model, known, config.seed);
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

void fit_sizes(Config& config, const std::vector<Photo>& photos) {
    if (config.size == 0) config.size = choose_working_size(photos);
    if (config.augment.crop == 0) config.augment.crop = choose_crop(photos, config.size);
    config.augment.crop = std::min(config.augment.crop, std::max(64, (config.size + 31) / 32 * 32));
}

}  // namespace circledet
