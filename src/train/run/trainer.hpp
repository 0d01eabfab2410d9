#pragma once

#include "circledet/train.hpp"
#include "train/run/run_folder.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// The training loop: steps, validates and saves, from a checkpoint to the end of its budget.
TrainSummary run_training(const TrainOptions& options, Checkpoint start, const std::optional<Model>& teacher,
                          const PhotoStore& train, const PhotoStore& val);

}  // namespace circledet
