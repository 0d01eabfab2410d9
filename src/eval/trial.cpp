#include "eval/trial.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "io/image.hpp"
#include "model/model.hpp"

namespace circledet {
namespace {

std::string choose_split(const Dataset& dataset, const std::string& wanted) {
    std::set<std::string> splits{"all"};
    for (const Photo& photo : dataset.photos) splits.insert(photo.split.empty() ? "all" : photo.split);
    if (wanted.empty()) {
        for (const char* split : {"test", "val"}) {
            if (splits.contains(split)) return split;
        }
        return "all";
    }
    if (splits.contains(wanted)) return wanted;
    throw Error(fmt::format("the set has no {} split; EvalOptions::split can be {}", wanted,
                            fmt::join(splits, ", ")));
}

std::set<std::string> training_hashes(const EvalOptions& options) {
    std::set<std::string> hashes;
    for (const auto& [name, detector] : options.detectors)
        hashes.insert(detector.trained_on().begin(), detector.trained_on().end());
    for (const fs::path& model : options.models) {
        const std::vector<std::string> own = read_model_metadata(model).trained_on;
        hashes.insert(own.begin(), own.end());
    }
    return hashes;
}

/// Removes the photos that cannot be decoded and those in `seen`, and returns the number of the latter.
std::size_t screen(std::vector<const Photo*>& photos, const std::set<std::string>& seen,
                   Evaluation& evaluation) {
    std::vector<std::string> hashes(photos.size());
    std::vector<std::string> errors(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        if (!photos[i]->readable) return;
        try {
            const std::string bytes = read_file(photos[i]->file);
            about(photos[i]->file, [&] { decode_image(bytes, 1); });
            hashes[i] = content_hash(bytes);
        } catch (const Error& error) {
            errors[i] = error.what();
        }
    });
    std::vector<const Photo*> usable;
    std::size_t trained = 0;
    for (std::size_t i = 0; i < photos.size(); ++i) {
        if (!errors[i].empty()) evaluation.notes.push_back(errors[i]);
        if (hashes[i].empty()) {
            ++evaluation.unreadable_photos;
        } else if (seen.contains(hashes[i])) {
            ++trained;
        } else {
            usable.push_back(photos[i]);
        }
    }
    photos = usable;
    return trained;
}

int count_objects(const std::vector<const Photo*>& photos) {
    std::ptrdiff_t objects = 0;
    for (const Photo* photo : photos) objects += std::ranges::count_if(photo->labels, is_required);
    return static_cast<int>(objects);
}

}  // namespace

Trial plan_trial(const Dataset& dataset, const EvalOptions& options, Evaluation& evaluation) {
    const std::string split = evaluation.split = choose_split(dataset, options.split);
    if (options.split.empty() && split != "test")
        evaluation.notes.push_back("the set has no test split, so this scores: " + split);
    Trial trial{.dataset = &dataset};
    for (const Photo& photo : dataset.photos) {
        if (options.skip_unlabelled && photo.labels.empty()) continue;
        if (split == "all" || photo.split == split) {
            trial.scored.push_back(&photo);
        } else if (photo.split == "val") {
            trial.tuning.push_back(&photo);
        }
    }
    if (!options.models.empty() || !options.detectors.empty()) {
        const std::set<std::string> seen = training_hashes(options);
        const std::size_t trained =
            screen(trial.scored, split == "train" ? std::set<std::string>{} : seen, evaluation);
        screen(trial.tuning, seen, evaluation);
        if (trial.scored.empty()) {
            throw Error(
                trained > 0
                    ? "every photo to score has trained a model; score it on others, or ask for "
                      "EvalOptions::split train"
                    : "none of the photos to score can be read; ReadOptions::images names their folder");
        }
        if (trained > 0)
            evaluation.notes.push_back(
                fmt::format("left out {} that trained a model", counted(trained, "photo")));
        if (evaluation.unreadable_photos > 0) {
            evaluation.notes.push_back(fmt::format("left out {} that cannot be read",
                                                   counted(evaluation.unreadable_photos, "photo")));
        }
    }
    if (count_objects(trial.tuning) == 0) trial.tuning.clear();
    evaluation.images = static_cast<int>(trial.scored.size());
    evaluation.objects = count_objects(trial.scored);
    if (evaluation.objects == 0)
        throw Error(fmt::format("the {} split has no objects to find, so there is nothing to score", split));
    return trial;
}

}  // namespace circledet
