#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/model_info.hpp"
#include "train/config/config.hpp"
#include "train/samples/augment.hpp"

namespace circledet {

/// What the network should give for one crop. Each is a CV_32F matrix with a channel for each map.
struct Targets {
    cv::Mat positive;  ///< For each class, a cell's weight as an object: in the paper, 1 at a peak.
    cv::Mat
        negative;    ///< Its weight as background: (1 - Y)^beta for the Gaussian Y (TomatoDet, Eq. 3 and 12).
    cv::Mat values;  ///< The offset and size maps.
    cv::Mat weights;  ///< Each value's weight in the L1 loss.
};

/// Fills `targets`, which must be zero and of the crop's size in cells.
///
/// An object's peak is the cell at the centre of its part inside the frame. A cell regresses the object whose
/// Gaussian is highest there; of equals, the smallest, since a larger one has other cells.
void draw_targets(std::vector<CropObject> objects, const Encoding& encoding, const LossConfig& loss,
                  Targets& targets);

}  // namespace circledet
