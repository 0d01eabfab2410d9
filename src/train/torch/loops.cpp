#include "train/torch/loops.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "train/torch/wide.hpp"

// Plain loops over the channels, which the compiler vectorises.

namespace circledet {
namespace {

constexpr int lanes = 16;

float load(float value) {
    return value;
}
float load(std::uint16_t bf16) {
    return std::bit_cast<float>(std::uint32_t{bf16} << 16U);
}

void store(float value, float& to) {
    to = value;
}
void store(float value, std::uint16_t& bf16) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    bf16 = static_cast<std::uint16_t>((bits + 0x7FFFU + ((bits >> 16U) & 1U)) >>
                                      16U);  // To nearest, ties to even.
}

/// Calls `body` with a typed pointer to each image's values.
template <class Body, class... More>
void typed(const Body& body, const Pixels& first, const More&... more) {
    if (first.bf16) {
        body(static_cast<std::uint16_t*>(first.data), static_cast<std::uint16_t*>(more.data)...);
    } else {
        body(static_cast<float*>(first.data), static_cast<float*>(more.data)...);
    }
}

/// Calls `body(channel)` for each channel, a whole vector at a time.
template <class Body>
void across(int channels, const Body& body) {
    for (std::ptrdiff_t first = 0; first < channels; first += lanes) {
#pragma omp simd simdlen(lanes)
        for (std::ptrdiff_t lane = 0; lane < lanes; ++lane) body(first + lane);
    }
}

/// Calls `body(index, channel)` for each value of an image.
template <class Body>
void for_each_value(const Pixels& image, const Body& body) {
    const int channels = image.channels;
    const std::ptrdiff_t end = std::ptrdiff_t{image.height} * image.width * channels;
    for (std::ptrdiff_t pixel = 0; pixel < end; pixel += channels) {
        across(channels, [=](std::ptrdiff_t c) { body(pixel + c, c); });
    }
}

/// Outputs at or below this are cut off.
float floor_of(const NormTerms& terms) {
    return terms.relu ? 0 : -std::numeric_limits<float>::infinity();
}

}  // namespace

CIRCLEDET_WIDE void sum_moments(const Pixels& x, const float* pivot, float* sums) {
    float* squares = sums + x.channels;
    typed(
        [&](const auto* in) {
            for_each_value(x, [=](std::ptrdiff_t i, std::ptrdiff_t c) {
                const float value = load(in[i]) - pivot[c];
                sums[c] += value;
                squares[c] += value * value;
            });
        },
        x);
}

CIRCLEDET_WIDE void normalise(const Pixels& x, const NormTerms& terms, const Pixels& y) {
    typed(
        [&](const auto* in, auto* out) {
            for_each_value(x, [=, floor = floor_of(terms)](std::ptrdiff_t i, std::ptrdiff_t c) {
                const float value = load(in[i]) * terms.scale[c] + terms.shift[c];
                store(value < floor ? floor : value, out[i]);
            });
        },
        x, y);
}

CIRCLEDET_WIDE void sum_norm_gradients(const Pixels& x, const Pixels& dy, const NormTerms& terms,
                                       float* sums) {
    float* gain_sums = sums + x.channels;
    typed(
        [&](const auto* in, const auto* gradient) {
            for_each_value(x, [=, floor = floor_of(terms)](std::ptrdiff_t i, std::ptrdiff_t c) {
                const float value = load(in[i]);
                const float given = load(gradient[i]);
                const float passed = value * terms.scale[c] + terms.shift[c] > floor ? given : 0;
                sums[c] += passed;
                gain_sums[c] += passed * (value - terms.mean[c]) * terms.inverse_deviation[c];
            });
        },
        x, dy);
}

CIRCLEDET_WIDE void norm_input_gradient(const Pixels& x, const Pixels& dy, const NormTerms& terms,
                                        const float* means, const Pixels& dx) {
    const float* gain_means = means + x.channels;
    typed(
        [&](const auto* in, const auto* gradient, auto* out) {
            for_each_value(x, [=, floor = floor_of(terms)](std::ptrdiff_t i, std::ptrdiff_t c) {
                const float value = load(in[i]);
                const float given = load(gradient[i]);
                const float passed = value * terms.scale[c] + terms.shift[c] > floor ? given : 0;
                const float normalised = (value - terms.mean[c]) * terms.inverse_deviation[c];
                store((passed - means[c] - normalised * gain_means[c]) * terms.scale[c], out[i]);
            });
        },
        x, dy, dx);
}

CIRCLEDET_WIDE void depthwise_gradients(const Pixels& x, const Pixels& dy, const DepthwiseKernel& kernel,
                                        const Pixels& dx, float* sums) {
    const std::ptrdiff_t channels = x.channels;
    const int side = kernel.side;
    std::vector<float> exact(channels * x.height * x.width);  // Summed in fp32, and rounded once.
    typed(
        [&](const auto* in, const auto* gradient, auto* out) {
            for (int pixel = 0; pixel < dy.height * dy.width; ++pixel) {
                const int top = pixel / dy.width * kernel.stride - side / 2;
                const int left = pixel % dy.width * kernel.stride - side / 2;
                const auto* given = gradient + pixel * channels;
                for (int row = std::max(top, 0); row < std::min(top + side, x.height); ++row) {
                    for (int column = std::max(left, 0); column < std::min(left + side, x.width); ++column) {
                        const std::ptrdiff_t source = (row * x.width + column) * channels;
                        const std::ptrdiff_t tap = ((row - top) * side + column - left) * channels;
                        across(x.channels,
                               [=, spread = &exact[source], taps = kernel.taps + tap](std::ptrdiff_t c) {
                                   sums[tap + c] += load(given[c]) * load(in[source + c]);
                                   spread[c] += load(given[c]) * taps[c];
                               });
                    }
                }
            }
            for_each_value(
                x, [out, from = exact.data()](std::ptrdiff_t i, std::ptrdiff_t) { store(from[i], out[i]); });
        },
        x, dy, dx);
}

}  // namespace circledet
