#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/ranges.hpp"
#include "runtime/native/kernels.hpp"
#include "runtime/native/steps.hpp"

namespace circledet::native {

/// The count of channels with the room that a map keeps after them.
inline int padded_channels(int channels) {
    return (channels + channel_group - 1) / channel_group * channel_group;
}

/// A step's constants, as Job takes them.
struct Filter {
    cv::Mat_<std::int8_t> weights;  ///< A matrix, since its memory is aligned for vectors.
    std::vector<std::int32_t> bias;
    std::vector<std::int32_t> shift;
    std::vector<std::int32_t> multiplier;
    std::vector<std::int32_t> floor;
    std::vector<std::int32_t> residual_weight;
    std::vector<float> scale;
    std::vector<std::uint8_t> border;  ///< For each plane of the result, a run of pixels that stand for zero.
};

/// Quantises and packs the weights of each step. Throws Error if they and the ranges cannot be of one model.
std::vector<Filter> filters_of(const Model& model, const Ranges& ranges, std::span<const Step> steps,
                               const Kernels& kernels);

/// The groups of quads that one row of a kernel over the image takes.
inline int image_groups_in_row(int kernel) {
    return (3 * kernel + 4 * quads_in_image_group - 1) / (4 * quads_in_image_group);
}

}  // namespace circledet::native
