#pragma once

#include <ATen/core/Tensor.h>

#include "train/torch/loops.hpp"

// Two operations that take most of a small network's step in LibTorch's own CPU kernels. Both take
// channels-last activations in fp32 or bf16, and fp32 weights.

namespace circledet {

inline bool suits_cpu_kernels(const at::Tensor& x) {
    return CIRCLEDET_CPU_KERNELS == 1 && x.is_cpu() && x.size(1) % 16 == 0;
}

inline constexpr float batch_norm_momentum = 0.1F;

struct BatchNorm {
    at::Tensor gain;
    at::Tensor bias;
    at::Tensor mean;
    at::Tensor variance;
};

/// A batch norm in training, and perhaps a ReLU or a ReLU6, in four passes over the activations in place of
/// seven.
at::Tensor clamped_batch_norm(const at::Tensor& x, const BatchNorm& norm, Clamp clamp);

/// A depthwise convolution padded by half its kernel. oneDNN has no fast gradient for most such kernels.
at::Tensor depthwise_convolution(const at::Tensor& x, const at::Tensor& kernel, int stride);

}  // namespace circledet
