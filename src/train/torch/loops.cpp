#include "train/torch/loops.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/torch/loops.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace circledet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Halves = hn::Rebind<hwy::bfloat16_t, Floats>;
using Vector = hn::Vec<Floats>;

Vector load(const float* from) {
    return hn::LoadU(Floats(), from);
}
Vector load(const hwy::bfloat16_t* from) {
    return hn::PromoteTo(Floats(), hn::LoadU(Halves(), from));
}

void store(Vector values, float* to) {
    hn::StoreU(values, Floats(), to);
}
void store(Vector values, hwy::bfloat16_t* to) {
    hn::StoreU(hn::DemoteTo(Halves(), values), Halves(), to);
}

void add(Vector values, float* to) {
    store(hn::Add(load(to), values), to);
}
void add_product(Vector a, Vector b, float* to) {
    store(hn::MulAdd(a, b, load(to)), to);
}

/// Calls `body` with a typed pointer to each image's values.
template <class Body, class... More>
void typed(const Body& body, const Pixels& first, const More&... more) {
    if (first.bf16) {
        body(static_cast<hwy::bfloat16_t*>(first.data), static_cast<hwy::bfloat16_t*>(more.data)...);
    } else {
        body(static_cast<float*>(first.data), static_cast<float*>(more.data)...);
    }
}

/// Calls `body(channel)` with the first channel of each vector. A store may alias anything, so bodies capture
/// by value, which keeps their pointers in registers.
template <class Body>
void across(std::ptrdiff_t channels, Body body) {
    for (std::ptrdiff_t c = 0; c < channels; c += hn::Lanes(Floats())) body(c);
}

/// Calls `body(index, channel)` for each vector of an image.
template <class Body>
void for_each_vector(const Pixels& image, Body body) {
    const int channels = image.channels;
    const std::ptrdiff_t end = std::ptrdiff_t{image.height} * image.width * channels;
    for (std::ptrdiff_t pixel = 0; pixel < end; pixel += channels) {
        across(channels, [=](std::ptrdiff_t c) HWY_ATTR { body(pixel + c, c); });
    }
}

Vector output(Vector x, const NormTerms& terms, std::ptrdiff_t c) {
    return hn::MulAdd(x, load(terms.scale + c), load(terms.shift + c));
}

Vector standardised(Vector x, const NormTerms& terms, std::ptrdiff_t c) {
    return hn::Mul(hn::Sub(x, load(terms.mean + c)), load(terms.inverse_deviation + c));
}

/// The gradient where the output was not cut off.
Vector passed(Vector dy, Vector y, Clamp clamp) {
    return hn::IfThenElseZero(
        hn::And(hn::Gt(y, hn::Set(Floats(), clamp.low)), hn::Lt(y, hn::Set(Floats(), clamp.high))), dy);
}

HWY_FLATTEN void sum_moments(const Pixels& x, const float* pivot, float* sums) {
    float* squares = sums + x.channels;
    typed(
        [&](const auto* in) HWY_ATTR {
            for_each_vector(x, [=](std::ptrdiff_t i, std::ptrdiff_t c) HWY_ATTR {
                const Vector value = hn::Sub(load(in + i), load(pivot + c));
                add(value, sums + c);
                add_product(value, value, squares + c);
            });
        },
        x);
}

HWY_FLATTEN void normalise(const Pixels& x, const NormTerms& terms, const Pixels& y) {
    typed(
        [&](const auto* in, auto* out) HWY_ATTR {
            for_each_vector(x, [=](std::ptrdiff_t i, std::ptrdiff_t c) HWY_ATTR {
                const Vector value = output(load(in + i), terms, c);
                const Vector low = hn::Set(Floats(), terms.clamp.low);
                const Vector high = hn::Set(Floats(), terms.clamp.high);
                // Clamp() could drop a NaN, which is how a run that diverges is noticed.
                store(
                    hn::IfThenElse(hn::Lt(value, low), low, hn::IfThenElse(hn::Gt(value, high), high, value)),
                    out + i);
            });
        },
        x, y);
}

HWY_FLATTEN void sum_norm_gradients(const Pixels& x, const Pixels& dy, const NormTerms& terms, float* sums) {
    float* gain_sums = sums + x.channels;
    typed(
        [&](const auto* in, const auto* gradient) HWY_ATTR {
            for_each_vector(x, [=](std::ptrdiff_t i, std::ptrdiff_t c) HWY_ATTR {
                const Vector value = load(in + i);
                const Vector given = passed(load(gradient + i), output(value, terms, c), terms.clamp);
                add(given, sums + c);
                add_product(given, standardised(value, terms, c), gain_sums + c);
            });
        },
        x, dy);
}

HWY_FLATTEN void norm_input_gradient(const Pixels& x, const Pixels& dy, const NormTerms& terms,
                                     const float* means, const Pixels& dx) {
    const float* gain_means = means + x.channels;
    typed(
        [&](const auto* in, const auto* gradient, auto* out) HWY_ATTR {
            for_each_vector(x, [=](std::ptrdiff_t i, std::ptrdiff_t c) HWY_ATTR {
                const Vector value = load(in + i);
                const Vector given = passed(load(gradient + i), output(value, terms, c), terms.clamp);
                const Vector centred = hn::NegMulAdd(standardised(value, terms, c), load(gain_means + c),
                                                     hn::Sub(given, load(means + c)));
                store(hn::Mul(centred, load(terms.scale + c)), out + i);
            });
        },
        x, dy, dx);
}

HWY_FLATTEN void depthwise_gradients(const Pixels& x, const Pixels& dy, const DepthwiseKernel& kernel,
                                     const Pixels& dx, float* sums) {
    const std::ptrdiff_t channels = x.channels;
    std::vector<float> exact(channels * x.height * x.width);  // Summed in fp32, and rounded once.
    typed(
        [=, spread = exact.data()](const auto* in, const auto* gradient, auto* out) HWY_ATTR {
            const int side = kernel.side;
            for (int pixel = 0; pixel < dy.height * dy.width; ++pixel) {
                const int top = pixel / dy.width * kernel.stride - side / 2;
                const int left = pixel % dy.width * kernel.stride - side / 2;
                const auto* given = gradient + pixel * channels;
                for (int row = std::max(top, 0); row < std::min(top + side, x.height); ++row) {
                    for (int column = std::max(left, 0); column < std::min(left + side, x.width); ++column) {
                        const std::ptrdiff_t source = (row * x.width + column) * channels;
                        const std::ptrdiff_t tap = ((row - top) * side + column - left) * channels;
                        across(channels, [=, taps = kernel.taps + tap](std::ptrdiff_t c) HWY_ATTR {
                            const Vector value = load(given + c);
                            add_product(value, load(in + source + c), sums + tap + c);
                            add_product(value, load(taps + c), spread + source + c);
                        });
                    }
                }
            }
            for_each_vector(
                x, [=](std::ptrdiff_t i, std::ptrdiff_t) HWY_ATTR { store(load(spread + i), out + i); });
        },
        x, dy, dx);
}

}  // namespace
}  // namespace circledet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace circledet {

HWY_EXPORT(sum_moments);
void sum_moments(const Pixels& x, const float* pivot, float* sums) {
    HWY_DYNAMIC_DISPATCH(sum_moments)(x, pivot, sums);
}

HWY_EXPORT(normalise);
void normalise(const Pixels& x, const NormTerms& terms, const Pixels& y) {
    HWY_DYNAMIC_DISPATCH(normalise)(x, terms, y);
}

HWY_EXPORT(sum_norm_gradients);
void sum_norm_gradients(const Pixels& x, const Pixels& dy, const NormTerms& terms, float* sums) {
    HWY_DYNAMIC_DISPATCH(sum_norm_gradients)(x, dy, terms, sums);
}

HWY_EXPORT(norm_input_gradient);
void norm_input_gradient(const Pixels& x, const Pixels& dy, const NormTerms& terms, const float* means,
                         const Pixels& dx) {
    HWY_DYNAMIC_DISPATCH(norm_input_gradient)(x, dy, terms, means, dx);
}

HWY_EXPORT(depthwise_gradients);
void depthwise_gradients(const Pixels& x, const Pixels& dy, const DepthwiseKernel& kernel, const Pixels& dx,
                         float* sums) {
    HWY_DYNAMIC_DISPATCH(depthwise_gradients)(x, dy, kernel, dx, sums);
}

}  // namespace circledet

#endif
