#pragma once

#include "circledet/train.hpp"
#include "train/photo_store.hpp"
#include "train/run_folder.hpp"

namespace circledet {

/// The training loop: steps, validates and saves, from a checkpoint to the end of its budget.
TrainSummary run_training(const TrainOptions& options, Checkpoint start, const PhotoStore& train,
                          const PhotoStore& val);

}  // namespace circledet
