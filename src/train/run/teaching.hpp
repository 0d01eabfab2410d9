#pragma once

#include <functional>
#include <optional>
#include <string>

#include "circledet/train.hpp"
#include "model/model.hpp"
#include "train/samples/training_set.hpp"

namespace circledet {

/// Adds the photos of TrainOptions::background and TrainOptions::unlabelled to those that train. One that
/// nobody labelled is a crowd from edge to edge, so that the labels' loss passes over it.
void add_photos_without_labels(TrainingSet& set, const TrainOptions& options,
                               const std::function<void(const std::string&)>& say);

/// Throws Error if the teacher's maps do not mean what the student's do.
std::optional<Model> read_teacher(const TrainOptions& options, const ModelInfo& student);

}  // namespace circledet
