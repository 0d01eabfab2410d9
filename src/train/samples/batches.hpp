#pragma once

#include <cstdint>

#include "model/model_info.hpp"
#include "train/config/config.hpp"
#include "train/samples/batch.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// Batch `number` of an endless sequence that goes through the photos in a new order each time. It depends on
/// nothing but its arguments, so a resumed run and each rank of a cluster can make just the ones they need.
Batch make_batch(const PhotoStore& photos, const Config& config, const ModelInfo& info, std::uint64_t number);

}  // namespace circledet
