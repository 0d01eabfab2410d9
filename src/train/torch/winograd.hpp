#pragma once

#include <ATen/core/Tensor.h>

#include "train/torch/winograd_tiles.hpp"

namespace circledet {

inline std::int64_t tile_count(const at::Tensor& images) {
    return images.size(0) * tiles_across(images.size(2)) * tiles_across(images.size(3));
}

/// Whether winograd_convolution() takes these, and is faster on them than LibTorch's own convolution.
inline bool suits_winograd(const at::Tensor& x, const at::Tensor& kernel) {
    // With fewer channels or tiles, the transforms cost more than they save.
    const auto suits = [](std::int64_t channels) { return channels % 8 == 0 && channels >= 32; };
    return CIRCLEDET_CPU_KERNELS == 1 && x.is_cpu() && x.scalar_type() == at::kFloat && kernel.size(2) == 3 &&
           kernel.size(1) == x.size(1) && suits(kernel.size(0)) && suits(kernel.size(1)) &&
           tile_count(x) >= 16;
}

/// A 3 x 3 convolution at stride 1, padded by 1, in fp32 on the CPU. It and both its gradients take a quarter
/// of the usual multiplications.
at::Tensor winograd_convolution(const at::Tensor& x, const at::Tensor& kernel);

}  // namespace circledet
