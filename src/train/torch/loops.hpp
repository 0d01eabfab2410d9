#pragma once

#include <limits>

// The inner loops of cpu_kernels.cpp, on raw memory. Arrays of floats hold rows of one value for each
// channel.

namespace circledet {

/// One channels-last image, in fp32 or bf16. The channel count is a multiple of 16.
struct Pixels {
    void* data;
    bool bf16;
    int height;
    int width;
    int channels;
};

/// The limits of an output: none, a ReLU's or a ReLU6's.
struct Clamp {
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();
};

struct NormTerms {
    const float* mean;
    const float* inverse_deviation;
    const float* scale;  ///< The output is x * scale + shift, before the clamp.
    const float* shift;
    Clamp clamp;
};

struct DepthwiseKernel {
    const float* taps;  ///< A row for each tap.
    int side;
    int stride;
};

/// Adds two rows to `sums`: the sum of x - pivot, and that of its square.
void sum_moments(const Pixels& x, const float* pivot, float* sums);

void normalise(const Pixels& x, const NormTerms& terms, const Pixels& y);

/// Adds two rows to `sums`: the gradient of the bias, and that of the gain.
void sum_norm_gradients(const Pixels& x, const Pixels& dy, const NormTerms& terms, float* sums);

/// `means` holds the batch's sums from sum_norm_gradients, divided by its number of pixels.
void norm_input_gradient(const Pixels& x, const Pixels& dy, const NormTerms& terms, const float* means,
                         const Pixels& dx);

/// Writes the input's gradient, and adds the kernel's to `sums`, a row for each tap.
void depthwise_gradients(const Pixels& x, const Pixels& dy, const DepthwiseKernel& kernel, const Pixels& dx,
                         float* sums);

}  // namespace circledet
