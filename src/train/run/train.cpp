#include "circledet/train.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/folder_lock.hpp"
#include "base/text.hpp"
#include "train/adapt/colour_fit.hpp"
#include "train/adapt/plan.hpp"
#include "train/run/candidates.hpp"
#include "train/run/run_photos.hpp"
#include "train/run/same_data.hpp"
#include "train/run/starting_point.hpp"
#include "train/run/store_ranges.hpp"
#include "train/run/teaching.hpp"
#include "train/run/trainer.hpp"
#include "train/torch/learner.hpp"

namespace circledet {
namespace {

constexpr std::size_t train_memory = std::size_t{1024} << 20U;
constexpr std::size_t val_memory = std::size_t{256} << 20U;

Config without_budget(Config config) {
    set_budget(config.schedule, 1, std::nullopt);
    return config;
}

/// What a teacher has learned of a photo reaches its student too.
void remember_photos(Model& model, const PhotoStore& photos, const fs::path& teacher) {
    const std::vector<std::string> hashes = photos.hashes();
    std::set<std::string> seen(hashes.begin(), hashes.end());
    seen.insert(model.trained_on.begin(), model.trained_on.end());
    if (!teacher.empty()) {
        for (const std::string& hash : read_model_metadata(teacher).trained_on) seen.insert(hash);
    }
    model.trained_on.assign(seen.begin(), seen.end());
}

/// A checkpoint, with the budget that the options now give. Anything else that they change is refused.
Checkpoint resumed(const RunFolder& folder, const TrainOptions& options) {
    Checkpoint checkpoint = folder.read_checkpoint();
    const std::string& stored = checkpoint.state.requested;
    const Config first = parse_config(stored);
    const Config now =
        options.config.empty() ? first : without_later_keys(load_config(options.config), stored);
    if (without_budget(with_settings(now, options.settings)) != first) {
        throw Error(
            options.out.string() +
            ": the run began with another config; to resume it, leave the settings out or repeat them");
    }
    set_budget(checkpoint.config.schedule, options.epochs, options.minutes);
    return checkpoint;
}

/// Ranks must plan alike, though their CPUs may round differently.
double agreed(const Cluster& cluster, double value) {
    std::array shared{static_cast<float>(value)};
    if (cluster.size > 1) cluster.average(shared);
    return shared[0];
}

/// A run's photos, decoded.
struct Stores {
    PhotoStore train;
    PhotoStore val;
    int unreadable = 0;
};

Stores load_photos(const RunPhotos& photos, int size, const TrainOptions& options, const Say& say) {
    Stores stores{
        {photos.train, size, train_memory, options.out},
        {options.cluster.rank == 0 ? photos.val : std::vector<Photo>{}, size, val_memory, options.out}};
    std::set<std::string> failures(stores.train.failures().begin(), stores.train.failures().end());
    failures.insert(stores.val.failures().begin(), stores.val.failures().end());
    for (const std::string& failure : failures) say(failure + "; left out");
    if (stores.train.size() == 0) throw Error("none of the training photos could be decoded");
    stores.unreadable = photos.unreadable + static_cast<int>(failures.size());
    return stores;
}

std::string data_hash(const RunPhotos& photos, const Stores& stores, const TrainOptions& options,
                      const Config& config) {
    return fingerprint(stores.train, photos.classes) +
           (teaches_by_maps(options, config) ? content_hash(read_file(options.teacher)) : "");
}

/// A run that is ready for its next step.
struct Prepared {
    Checkpoint checkpoint;
    Stores stores;
    std::string origin;
    std::optional<Model> start;  ///< A new run's first candidate.
    ModelLabels model_labels;    ///< A new run's, to be stored.
};

/// Fits the colour vote, the augmentation and the schedule to the photos.
void adapt(StartingPoint& point, const RunPhotos& photos, const PhotoStore& train, const Cluster& cluster,
           const Say& say) {
    Config& config = point.config;
    ModelInfo& info = point.model.info;
    const ColourFit colour = config.colour_vote ? fit_colour_vote(train, info.class_count()) : ColourFit{};
    // A vote that was fitted to people's labels is not given up for one that is fitted to its own.
    if (photos.scored_on != ScoredOn::nothing || info.colour_weights.empty())
        info.colour_weights = colour.weights;
    if (!colour.weights.empty()) say("colour tells these classes apart, so it votes beside the network");
    if (config.augment.spare_classes) {
        ClassCues cues = find_class_cues(train, info.class_count());
        for (bool* cue : {&cues.handedness, &cues.direction, &cues.size})
            *cue = agreed(cluster, *cue ? 1 : 0) > 0;
        for (const std::string& remark : spare_classes(config, info, cues)) say(remark);
    }
    plan_schedule(config.schedule,
                  {.skill = photos.skill,
                   .photos = static_cast<std::size_t>(std::ranges::count_if(photos.train, shows_object)),
                   .unexplained = point.new_classes ? 1 - agreed(cluster, colour.explained) : 0});
}

/// Those of the start's weights that training can change, if the config gives them a share.
Weights weights_to_return_to(const StartingPoint& point) {
    if (!point.unchanged || point.config.schedule.start_share == 0) return {};
    Weights weights;
    for (const WeightSlot& slot : weight_slots(point.model.network)) {
        if (!point.model.network[slot.layer].fixed)
            weights[slot.name] = point.unchanged->weights.at(slot.name);
    }
    return weights;
}

Prepared prepare_new(const Dataset& dataset, const TrainOptions& options, const Say& say) {
    const Config requested = requested_config(options);
    RunPhotos photos = gather_photos(dataset, options, requested, stored_start(options, requested), say);
    photos.skill = agreed(options.cluster, photos.skill);
    StartingPoint point = starting_point(options, requested, photos.classes);
    require_known_classes(photos.model_labels, point.config.loss);
    plan_framing(point.config, point.model.info, photos.train, photos.skill);
    Stores stores = load_photos(photos, point.config.size, options, say);
    adapt(point, photos, stores.train, options.cluster, say);

    if (point.unchanged) {
        // The start competes as the user has it, unless they named a size.
        ModelInfo& info = point.unchanged->info;
        const ColourWeights own = info.colour_weights;
        if (requested.size > 0) info = point.model.info;
        info.colour_weights = point.new_classes ? point.model.info.colour_weights : own;
    }
    Weights start_weights = weights_to_return_to(point);
    remember_photos(point.model, stores.train, options.teacher);
    RunState state{.requested = to_text(without_budget(requested)),
                   .data = data_hash(photos, stores, options, point.config),
                   .val_data = val_fingerprint(stores.val, photos.classes),
                   .known = photos.known,
                   .scored_on = photos.scored_on};
    return {.checkpoint = {.config = point.config,
                           .model = std::move(point.model),
                           .state = std::move(state),
                           .start = std::move(start_weights)},
            .stores = std::move(stores),
            .origin = point.description,
            .start = photos.scored_on == ScoredOn::nothing ? std::nullopt : std::move(point.unchanged),
            .model_labels = std::move(photos.model_labels)};
}

Prepared prepare_resumed(const Dataset& dataset, const TrainOptions& options, Checkpoint checkpoint,
                         const Say& say) {
    const RunPhotos photos = gather_photos_again(dataset, options, checkpoint, say);
    Stores stores = load_photos(photos, checkpoint.config.size, options, say);
    RunState& state = checkpoint.state;
    if (data_hash(photos, stores, options, checkpoint.config) != state.data) {
        throw Error(options.out.string() +
                    ": the run began on other photos or labels, or with another teacher; to train its model "
                    "on these, use TrainOptions::from");
    }
    if (options.cluster.rank == 0 && !state.val_data.empty() &&
        val_fingerprint(stores.val, photos.classes) != state.val_data) {
        throw Error(options.out.string() +
                    ": the run chose its best model on other validation photos or labels; to train its "
                    "model on with these, use TrainOptions::from");
    }
    state.scored_on = photos.scored_on;
    std::string origin = fmt::format("step {} of its checkpoint", state.step);
    return {.checkpoint = std::move(checkpoint), .stores = std::move(stores), .origin = std::move(origin)};
}

}  // namespace

TrainSummary train(const Dataset& dataset, const TrainOptions& options) {
    const bool writes = options.cluster.rank == 0;
    const Say say = [&](const std::string& message) {
        if (options.on_message && writes) options.on_message(message);
    };
    if (options.out.empty()) throw Error("a folder for the run is needed");
    if (options.device == Device::cuda) require_cuda();
    std::optional<FolderLock> lock;
    if (writes) lock.emplace(options.out);
    const RunFolder folder(options.out);
    std::optional<Checkpoint> stored;
    if (options.resume && folder.has_checkpoint()) {
        stored = resumed(folder, options);
    } else {
        folder.require_unused();
    }
    // No rank may still be looking at the folder when rank 0 first writes to it.
    agreed(options.cluster, 0);

    const bool is_new = !stored;
    Prepared run = stored ? prepare_resumed(dataset, options, std::move(*stored), say)
                          : prepare_new(dataset, options, say);
    Checkpoint& checkpoint = run.checkpoint;
    const Stores& stores = run.stores;
    std::optional<Model> teacher;
    if (teaches_by_maps(options, checkpoint.config))
        teacher = read_map_teacher(options.teacher, checkpoint.model.info);

    say(fmt::format("training {} ({} parameters) from {}", checkpoint.config.network.backbone,
                    parameter_count(checkpoint.model.network), run.origin));
    say(fmt::format("{} to train on and {} to validate on, at {} pixels; classes: {}",
                    counted(stores.train.size(), "photo"),
                    checkpoint.state.scored_on == ScoredOn::val_photos ? stores.val.size() : 0,
                    checkpoint.config.size, fmt::join(checkpoint.model.info.classes, ", ")));
    if (is_new && writes) {
        fs::remove(folder.model_labels());
        if (!run.model_labels.empty()) write_model_labels(run.model_labels, folder.model_labels());
        // A folder with a model and no checkpoint could not be resumed.
        folder.write_checkpoint(checkpoint);
        if (run.start) {
            Candidates(folder, checkpoint.config.schedule, stores.train, stores.val)
                .offer_start(std::move(*run.start), checkpoint.state);
        }
    }
    TrainSummary summary = run_training(options, std::move(checkpoint), teacher, stores.train, stores.val);
    if (summary.finished && writes) say(store_ranges(folder, stores.train, stores.val, options.threads));
    summary.unreadable_photos = stores.unreadable;
    return summary;
}

}  // namespace circledet
