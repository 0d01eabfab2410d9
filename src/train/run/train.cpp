#include "circledet/train.hpp"

#include <array>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/folder_lock.hpp"
#include "base/text.hpp"
#include "train/run/run_folder.hpp"
#include "train/run/starting_point.hpp"
#include "train/run/store_ranges.hpp"
#include "train/run/teaching.hpp"
#include "train/run/trainer.hpp"
#include "train/run/val_photos.hpp"
#include "train/samples/training_set.hpp"
#include "train/torch/learner.hpp"

namespace circledet {
namespace {

constexpr std::size_t train_memory = std::size_t{1024} << 20U;
constexpr std::size_t val_memory = std::size_t{256} << 20U;

Config without_budget(Config config) {
    set_budget(config.schedule, 1, std::nullopt);
    return config;
}

std::string fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes) {
    std::string text = fmt::format("{}{}", classes, photos.hashes());
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const Label& label : photos.photo(i).labels) {
            text += fmt::format("{} {} {:.1f} {:.1f} {:.1f};", i, label.class_id, label.circle.x,
                                label.circle.y, label.circle.radius);
        }
    }
    return content_hash(text);
}

/// Scores also depend on the labels' boxes, and on which objects need not be found.
std::string val_fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes) {
    std::string text = fingerprint(photos, classes);
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const Label& label : photos.photo(i).labels) {
            const auto [x0, y0, x1, y1] = label.box;
            text += fmt::format("{:.1f} {:.1f} {:.1f} {:.1f} {} {};", x0, y0, x1, y1, label.difficult,
                                label.crowd);
        }
    }
    return content_hash(text);
}

/// What a teacher has learned of a photo reaches its student too.
void remember_photos(Model& model, const PhotoStore& photos, const std::optional<Model>& teacher) {
    const std::vector<std::string> hashes = photos.hashes();
    std::set<std::string> seen(hashes.begin(), hashes.end());
    seen.insert(model.trained_on.begin(), model.trained_on.end());
    if (teacher) seen.insert(teacher->trained_on.begin(), teacher->trained_on.end());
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

}  // namespace

TrainSummary train(const Dataset& dataset, const TrainOptions& options) {
    const Cluster& cluster = options.cluster;
    const auto say = [&](const std::string& message) {
        if (options.on_message && cluster.rank == 0) options.on_message(message);
    };
    if (options.out.empty()) throw Error("a folder for the run is needed");
    if (options.device == Device::cuda) require_cuda();
    std::optional<FolderLock> lock;
    if (cluster.rank == 0) lock.emplace(options.out);
    const RunFolder folder(options.out);
    const bool resuming = options.resume && folder.has_checkpoint();
    if (!resuming) folder.require_unused();
    Checkpoint start = resuming ? resumed(folder, options) : Checkpoint{};
    const Config requested = resuming ? start.config : requested_config(options);
    if (cluster.size > 1) {
        // No rank may still be looking at the folder when rank 0 first writes to it.
        std::array<float, 1> barrier{};
        cluster.average(barrier);
    }

    TrainingSet set = select_photos(dataset, options.skip_unlabelled, say);
    std::string origin = fmt::format("step {} of its checkpoint", start.state.step);
    if (!resuming) {
        StartingPoint point = starting_point(options, requested, dataset.classes);
        start.config = point.config;
        start.model = std::move(point.model);
        start.state.requested = to_text(without_budget(requested));
        start.state.known = known_photos(set, start.model.trained_on);
        origin = point.description;
    }
    // A checkpoint without a hash of its val photos chose its best model on all of them, and must go on so.
    const bool checks_val = !resuming || !start.state.val_data.empty();
    if (!has_objects(set.val)) {
        set_val_aside(set, start.state.known, requested.seed, say);
    } else if (checks_val) {
        remove_leaks(set, start.state.known, say);
    }
    if (!resuming) {
        fit_sizes(start.config, set.train);
        start.model.info.working_size = start.config.size;
        start.model.info.multi_scale = start.config.multi_scale;
    }

    add_photos_without_labels(set, options, say);
    const std::optional<Model> teacher = read_teacher(options, start.model.info);

    const int size = start.model.info.working_size;
    const PhotoStore train_photos(set.train, size, train_memory, options.out);
    const PhotoStore val_photos(cluster.rank == 0 ? set.val : std::vector<Photo>{}, size, val_memory,
                                options.out);
    std::set<std::string> failures(train_photos.failures().begin(), train_photos.failures().end());
    failures.insert(val_photos.failures().begin(), val_photos.failures().end());
    for (const std::string& failure : failures) say(failure + "; left out");
    if (train_photos.size() == 0) throw Error("none of the training photos could be decoded");

    const std::string data = fingerprint(train_photos, dataset.classes) +
                             (teacher ? content_hash(read_file(options.teacher)) : "");
    if (resuming && data != start.state.data) {
        throw Error(options.out.string() +
                    ": the run began on other photos or labels, or with another teacher; to train its model "
                    "on these, use TrainOptions::from");
    }
    start.state.data = data;
    if (checks_val && cluster.rank == 0) {
        const std::string val_data = val_fingerprint(val_photos, dataset.classes);
        if (resuming && val_data != start.state.val_data) {
            throw Error(options.out.string() +
                        ": the run chose its best model on other validation photos or labels; to train its "
                        "model on with these, use TrainOptions::from");
        }
        start.state.val_data = val_data;
    }
    remember_photos(start.model, train_photos, teacher);

    say(fmt::format("training {} ({} parameters) from {}", start.config.network.backbone,
                    parameter_count(start.model.network), origin));
    say(fmt::format("{} to train on and {} to validate on, at {} pixels; classes: {}",
                    counted(train_photos.size(), "photo"), val_photos.size(), size,
                    fmt::join(dataset.classes, ", ")));
    TrainSummary summary = run_training(options, std::move(start), teacher, train_photos, val_photos);
    if (summary.finished && cluster.rank == 0)
        say(store_ranges(folder, train_photos, val_photos, options.threads));
    summary.unreadable_photos = set.unreadable + static_cast<int>(failures.size());
    return summary;
}

}  // namespace circledet
