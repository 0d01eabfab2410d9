#pragma once

#include <optional>
#include <string>
#include <vector>

#include "circledet/train.hpp"
#include "heads/loss_config.hpp"
#include "model/model.hpp"
#include "train/adapt/model_labels.hpp"
#include "train/samples/training_set.hpp"

// The photos that nobody labelled, and the teacher that says what they hold.

namespace circledet {

/// The photos and the videos' frames of one of TrainOptions::unlabelled or TrainOptions::background.
struct PlainPhotos {
    std::filesystem::path source;
    std::vector<Photo> photos;
};

/// Adds those that cannot be read to `unreadable`. Throws Error for a source that holds no photo.
std::vector<PlainPhotos> list_plain_photos(const std::vector<std::filesystem::path>& sources, int& unreadable,
                                           const Say& say);

/// Labels `unlabelled`, and those of the set's own photos that no label file speaks of if they seem to be
/// as full of objects as the others. `skill` is the teacher's on the set. Throws Error if it cannot teach.
ModelLabels ask_teacher(const Detector& teacher, double skill, const TrainingSet& set,
                        const std::vector<PlainPhotos>& unlabelled, const std::vector<std::string>& classes,
                        const Say& say);

/// Takes the photos that `labels` speaks of out of the set, and returns them and `unlabelled` with their
/// labels. Of those in which the teacher found nothing, only a few are kept.
std::vector<Photo> take_model_labelled(const ModelLabels& labels, TrainingSet& set,
                                       const std::vector<PlainPhotos>& unlabelled);

/// For a resumed run, whose teacher is gone. Throws Error if a photo has come since it labelled them.
void require_labels_for(const std::vector<PlainPhotos>& unlabelled, const ModelLabels& labels);

/// Throws Error if some labels have no class, and the loss cannot do without.
void require_known_classes(const ModelLabels& labels, const LossConfig& loss);

/// For a teacher that runs on every crop: each photo is a crowd from edge to edge, so that the labels' loss
/// passes over it.
std::vector<Photo> left_to_teacher(const std::vector<PlainPhotos>& unlabelled);

/// The teacher that runs on every crop. Throws Error if its maps do not mean what the student's do.
Model read_map_teacher(const std::filesystem::path& file, const ModelInfo& student);

}  // namespace circledet
