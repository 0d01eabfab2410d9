#pragma once

#include <ATen/core/Tensor.h>

namespace circledet {

/// Whether winograd_convolution() takes these, and is faster on them than LibTorch's own convolution.
bool suits_winograd(const at::Tensor& x, const at::Tensor& kernel);

/// A 3 x 3 convolution at stride 1, padded by 1, in fp32 on the CPU. It and both its gradients take a quarter
/// of the usual multiplications.
at::Tensor winograd_convolution(const at::Tensor& x, const at::Tensor& kernel);

}  // namespace circledet
