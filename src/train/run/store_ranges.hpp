#pragma once

#include <string>

#include "train/run/run_folder.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// Calibrates a run's model for the native engine, and stores the ranges in it unless they cost accuracy on
/// `val`, or on `train` if that is empty. Returns what it did, in words.
std::string store_ranges(const RunFolder& folder, const PhotoStore& train, const PhotoStore& val,
                         int threads);

}  // namespace circledet
