#pragma once

#include <optional>
#include <vector>

#include "circledet/train.hpp"
#include "model/model.hpp"

namespace circledet {

/// The photos of TrainOptions::background and TrainOptions::unlabelled. One that nobody labelled is a crowd
/// from edge to edge, so that the labels' loss passes over it. Those that cannot be opened are marked as not
/// readable.
std::vector<Photo> photos_without_labels(const TrainOptions& options);

/// Throws Error if the teacher's maps do not mean what the student's do.
std::optional<Model> read_teacher(const TrainOptions& options, const ModelInfo& student);

}  // namespace circledet
