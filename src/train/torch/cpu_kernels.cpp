#include "train/torch/cpu_kernels.hpp"

#include <ATen/ops/convolution.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "model/network.hpp"
#include "train/torch/images.hpp"
#include "train/torch/loops.hpp"

namespace circledet {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Runs `body(image, sums)` with `rows` zeroed rows of a value for each channel, and adds up the images' sums
/// in a fixed order, so that the result does not depend on the number of threads.
template <class Body>
at::Tensor sum_over_images(const at::Tensor& x, std::int64_t rows, const Body& body) {
    const at::Tensor sums = at::zeros({x.size(0), rows, x.size(1)});
    auto* first = sums.data_ptr<float>();
    for_each_image(x, [&](std::int64_t i) { body(i, first + i * rows * x.size(1)); });
    return sums.sum(0);
}

struct ClampedBatchNorm : torch::autograd::Function<ClampedBatchNorm> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& gain,
                              const at::Tensor& bias, const BatchNorm& norm, Clamp clamp) {
        const at::Tensor x = channels_last(input);
        const std::int64_t channels = x.size(1);
        const auto count = static_cast<float>(x.size(0) * x.size(2) * x.size(3));
        // Rows: the mean, the inverse deviation, and the scale and shift that give the output.
        const at::Tensor terms = at::zeros({4, channels});
        auto* mean = terms.data_ptr<float>();
        float* inverse = mean + channels;
        float* scale = inverse + channels;
        float* shift = scale + channels;
        // Sums are taken about the first pixel, or a large mean would cancel the variance's digits.
        const at::Tensor pivot = x.select(0, 0).select(1, 0).select(1, 0).to(at::kFloat).contiguous();
        const at::Tensor sums = sum_over_images(x, 2, [&](std::int64_t i, float* out) {
            sum_moments(image_of(x, i), pivot.data_ptr<float>(), out);
        });
        auto* running_mean = norm.mean.data_ptr<float>();
        auto* running_variance = norm.variance.data_ptr<float>();
        for (std::int64_t c = 0; c < channels; ++c) {
            const float offset = sums.data_ptr<float>()[c] / count;
            const float variance =
                std::max(sums.data_ptr<float>()[channels + c] / count - offset * offset, 0.0F);
            mean[c] = pivot.data_ptr<float>()[c] + offset;
            inverse[c] = 1 / std::sqrt(variance + batch_norm_epsilon);
            scale[c] = gain.data_ptr<float>()[c] * inverse[c];
            shift[c] = bias.data_ptr<float>()[c] - mean[c] * scale[c];
            running_mean[c] += batch_norm_momentum * (mean[c] - running_mean[c]);
            running_variance[c] +=
                batch_norm_momentum * (variance * count / std::max(count - 1, 1.0F) - running_variance[c]);
        }
        at::Tensor y = at::empty_like(x);
        for_each_image(x, [&](std::int64_t i) {
            normalise(image_of(x, i), {mean, inverse, scale, shift, clamp}, image_of(y, i));
        });
        context->save_for_backward({x, terms});
        context->saved_data["low"] = clamp.low;
        context->saved_data["high"] = clamp.high;
        return y;
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): LibTorch fixes the signature.
    static variable_list backward(AutogradContext* context, variable_list gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor& x = saved[0];
        const at::Tensor dy = channels_last(gradients[0]);
        const std::int64_t channels = x.size(1);
        const auto* first = saved[1].data_ptr<float>();
        const auto limit = [&](const char* name) {
            return static_cast<float>(context->saved_data[name].toDouble());
        };
        const NormTerms terms{first,
                              first + channels,
                              first + 2 * channels,
                              first + 3 * channels,
                              {limit("low"), limit("high")}};
        const at::Tensor sums = sum_over_images(x, 2, [&](std::int64_t i, float* out) {
            sum_norm_gradients(image_of(x, i), image_of(dy, i), terms, out);
        });
        const at::Tensor means = sums.div(x.numel() / channels);
        const at::Tensor dx = at::empty_like(x);
        for_each_image(x, [&](std::int64_t i) {
            norm_input_gradient(image_of(x, i), image_of(dy, i), terms, means.data_ptr<float>(),
                                image_of(dx, i));
        });
        return {dx, sums[1], sums[0], {}, {}};
    }
};

struct Depthwise : torch::autograd::Function<Depthwise> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& kernel,
                              int stride) {
        const at::Tensor x = channels_last(input);
        const std::int64_t padding = kernel.size(2) / 2;
        context->save_for_backward({x, kernel});
        context->saved_data["stride"] = stride;
        return at::convolution(x, kernel.to(x.scalar_type()), {}, {stride, stride}, {padding, padding},
                               {1, 1}, false, {0, 0}, x.size(1));
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): LibTorch fixes the signature.
    static variable_list backward(AutogradContext* context, variable_list gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor& x = saved[0];
        const at::Tensor dy = channels_last(gradients[0]);
        const auto side = static_cast<int>(saved[1].size(2));
        const auto stride = static_cast<int>(context->saved_data["stride"].toInt());
        const at::Tensor taps = saved[1].detach().reshape({x.size(1), -1}).t().contiguous();
        const at::Tensor dx = at::empty_like(x);
        const at::Tensor sums = sum_over_images(x, taps.size(0), [&](std::int64_t i, float* out) {
            depthwise_gradients(image_of(x, i), image_of(dy, i), {taps.data_ptr<float>(), side, stride},
                                image_of(dx, i), out);
        });
        return {dx, sums.t().reshape(saved[1].sizes()), {}};
    }
};

}  // namespace

at::Tensor clamped_batch_norm(const at::Tensor& x, const BatchNorm& norm, Clamp clamp) {
    return ClampedBatchNorm::apply(x, norm.gain, norm.bias, norm, clamp);
}

at::Tensor depthwise_convolution(const at::Tensor& x, const at::Tensor& kernel, int stride) {
    return Depthwise::apply(x, kernel, stride);
}

}  // namespace circledet
