#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "circledet/train.hpp"
#include "train/adapt/model_labels.hpp"
#include "train/run/run_folder.hpp"
#include "train/samples/training_set.hpp"

namespace circledet {

/// What a run learns from and is scored on.
struct RunPhotos {
    std::vector<std::string> classes;
    std::vector<Photo> train;
    std::vector<Photo> val;
    ScoredOn scored_on = ScoredOn::val_photos;
    ModelLabels model_labels;
    Hashes known;      ///< Those of the set that trained the starting model.
    double skill = 0;  ///< The starting model's, on the photos that people labelled.
    int unreadable = 0;
};

/// Whether the teacher runs on every crop. Otherwise it labels the unlabelled photos once.
bool teaches_by_maps(const TrainOptions& options, const Config& config);

/// For a new run. `start` is the stored model that it starts from, if any.
RunPhotos gather_photos(const Dataset& dataset, const TrainOptions& options, const Config& config,
                        const std::filesystem::path& start, const Say& say);

/// For a resumed run: the same photos, with the labels that its teacher gave them then.
RunPhotos gather_photos_again(const Dataset& dataset, const TrainOptions& options,
                              const Checkpoint& checkpoint, const Say& say);

}  // namespace circledet
