#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/model_info.hpp"
#include "train/config/config.hpp"
#include "train/samples/batch.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// A random view of one or more photos.
struct Crop {
    cv::Mat pixels;  ///< BGR.
    std::vector<CropObject> objects;
    bool reframed = false;      ///< Far outside the usual range of scales.
    bool classes_known = true;  ///< False if a teacher found its objects, and has other classes.
};

/// The `count` crops of a run from crop `first` on.
std::vector<Crop> make_crops(const PhotoStore& photos, const Config& config, std::uint64_t first, int count);

/// Batch `number` of an endless sequence that goes through the photos in a new order each time. It depends on
/// nothing but its arguments, so a resumed run and each rank of a cluster can make just the ones they need.
Batch make_batch(const PhotoStore& photos, const Config& config, const ModelInfo& info, std::uint64_t number);

}  // namespace circledet
