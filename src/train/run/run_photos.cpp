#include "train/run/run_photos.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/spread.hpp"
#include "base/text.hpp"
#include "train/adapt/skill.hpp"
#include "train/run/teaching.hpp"
#include "train/run/val_photos.hpp"

namespace circledet {
namespace {

struct Sources {
    TrainingSet set;
    std::vector<PlainPhotos> unlabelled;
    std::vector<PlainPhotos> background;
};

Sources read_sources(const Dataset& dataset, const TrainOptions& options, const Say& say) {
    Sources sources;
    if (!dataset.photos.empty() || options.unlabelled.empty())
        sources.set = select_photos(dataset, options.skip_unlabelled, say);
    sources.unlabelled = list_plain_photos(options.unlabelled, sources.set.unreadable, say);
    sources.background = list_plain_photos(options.background, sources.set.unreadable, say);
    return sources;
}

/// Where people labelled nothing, some model-labelled photos still choose the threshold.
void choose_val(RunPhotos& run, TrainingSet& set, const std::vector<Photo>& model_labelled,
                const Config& config, bool checks_leaks, const Say& say) {
    if (set.train.empty()) {
        run.scored_on = ScoredOn::nothing;
        append(set.val, spread_evenly(model_labelled, 48));
    } else if (has_objects(set.val)) {
        if (checks_leaks) remove_leaks(set, run.known, say);
    } else if (!set_val_aside(set, run.known, config.seed, config.schedule.least_val, say)) {
        say("too few photos to set any aside: all of them train, and figures on them are too hopeful");
        run.scored_on = ScoredOn::training_photos;
        set.val = set.train;
    }
}

RunPhotos settled(RunPhotos run, Sources sources, const TrainOptions& options, const Config& config,
                  bool checks_leaks, const Say& say) {
    TrainingSet& set = sources.set;
    std::vector<Photo> model_labelled = take_model_labelled(run.model_labels, set, sources.unlabelled);
    const auto empty = [](const Photo& photo) { return photo.labels.empty(); };
    if (const auto count = std::ranges::count_if(set.train, empty) + std::ranges::count_if(set.val, empty);
        count > 0) {
        say(counted(count, "photo") +
            " without labels will count as background; TrainOptions::skip_unlabelled leaves them out");
    }
    choose_val(run, set, model_labelled, config, checks_leaks, say);
    run.train = std::move(set.train);
    run.val = std::move(set.val);
    run.unreadable = set.unreadable;
    for (PlainPhotos& plain : sources.background) append(run.train, std::move(plain.photos));
    append(run.train, std::move(model_labelled));
    if (teaches_by_maps(options, config)) append(run.train, left_to_teacher(sources.unlabelled));
    return run;
}

Detector load(const fs::path& model) {
    return Detector::load(model, {.threads = 1});
}

/// Has the teacher label what needs it, and takes its classes if the set has none.
void teach(RunPhotos& run, const Sources& sources, const TrainOptions& options, const fs::path& start,
           const Say& say) {
    const bool unfinished = !std::ranges::all_of(sources.set.train, &Photo::labelled) ||
                            !std::ranges::all_of(sources.set.val, &Photo::labelled);
    if (sources.unlabelled.empty() && !unfinished) {
        if (options.teacher.empty()) return;
        throw Error(
            "TrainOptions::teacher has nothing to label; give TrainOptions::unlabelled, or set "
            "loss.teacher_weight to learn its maps of each crop");
    }
    if (options.teacher.empty() && start.empty()) {
        if (sources.unlabelled.empty()) return;
        throw Error(
            "a new network cannot label photos, so TrainOptions::unlabelled needs TrainOptions::teacher");
    }
    const Detector teacher = load(options.teacher.empty() ? start : options.teacher);
    if (run.classes.empty()) run.classes = teacher.classes();
    const double skill = options.teacher.empty() ? run.skill : skill_on(teacher, sources.set.train);
    run.model_labels = ask_teacher(teacher, skill, sources.set, sources.unlabelled, run.classes, say);
    if (run.model_labels.empty()) return;
    const Finds finds = count_finds(run.model_labels);
    say(fmt::format("{} model-labelled in {} of {}", counted(finds.objects, "object"), finds.photos,
                    counted(run.model_labels.size(), "photo")));
}

}  // namespace

bool teaches_by_maps(const TrainOptions& options, const Config& config) {
    return !options.teacher.empty() && config.loss.teacher_weight > 0;
}

RunPhotos gather_photos(const Dataset& dataset, const TrainOptions& options, const Config& config,
                        const fs::path& start, const Say& say) {
    Sources sources = read_sources(dataset, options, say);
    RunPhotos run{.classes = dataset.classes};
    if (!start.empty()) {
        const Detector detector = load(start);
        run.known = known_photos(sources.set, detector.trained_on());
        run.skill = skill_on(detector, sources.set.train);
    }
    if (!teaches_by_maps(options, config)) {
        teach(run, sources, options, start, say);
    } else if (sources.set.train.empty()) {
        throw Error("with loss.teacher_weight above 0, some labelled photos are needed too");
    }
    if (!start.empty() && sources.set.train.empty()) {
        // The teacher's labels are all that the start can be held to.
        TrainingSet none;
        run.skill =
            options.teacher.empty()
                ? 1
                : skill_on(load(start), take_model_labelled(run.model_labels, none, sources.unlabelled));
    }
    return settled(std::move(run), std::move(sources), options, config, true, say);
}

RunPhotos gather_photos_again(const Dataset& dataset, const TrainOptions& options,
                              const Checkpoint& checkpoint, const Say& say) {
    const fs::path labels = RunFolder(options.out).model_labels();
    RunPhotos run{.classes = dataset.photos.empty() ? checkpoint.model.info.classes : dataset.classes,
                  .model_labels = fs::exists(labels) ? read_model_labels(labels) : ModelLabels{},
                  .known = checkpoint.state.known};
    Sources sources = read_sources(dataset, options, say);
    if (!teaches_by_maps(options, checkpoint.config))
        require_labels_for(sources.unlabelled, run.model_labels);
    // A checkpoint without a hash of its val photos chose its best model on all of them, and must go on so.
    return settled(std::move(run), std::move(sources), options, checkpoint.config,
                   !checkpoint.state.val_data.empty(), say);
}

}  // namespace circledet
