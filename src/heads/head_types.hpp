#pragma once

#include <map>
#include <string>
#include <vector>

#include "circledet/geometry.hpp"
#include "heads/loss_config.hpp"
#include "model/network.hpp"

// What passes between a head and the rest. No header of heads/ includes OpenCV, so that train/torch needs
// none.

namespace circledet {

/// Neighbouring maps of a network's output that mean one thing.
struct MapGroup {
    std::string name;
    int count = 1;
    bool by_class = false;  ///< There is one map for each class.
    float start = 0;        ///< The bias in a new network.
};

/// The part of a network's input that shows the image, in pixels. The rest is padding.
struct InputSize {
    int width = 0;
    int height = 0;
};

/// A label as it lies in a training crop.
struct CropObject {
    Circle circle;
    Box box;
    Box frame;  ///< The part of the crop that shows its photo.
    int class_id = 0;
    bool crowd = false;
};

/// What a network should give for a crop, under names that the head's loss knows.
using Targets = std::map<std::string, Tensor>;

// These hold LibTorch's tensors, and are defined in train/torch/loss.hpp.
struct LossInput;
struct LossTerms;

}  // namespace circledet
