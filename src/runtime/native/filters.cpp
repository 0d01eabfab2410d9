#include "runtime/native/filters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <opencv2/core.hpp>

#include "circledet/error.hpp"
#include "runtime/integer_weights.hpp"

namespace circledet::native {
namespace {

using Kind = Step::Kind;

/// How bytes stand for a step's result: in each channel, a value is (byte - zero) * scale.
struct Coding {
    std::vector<float> scale;
    std::vector<int> zero;
    std::vector<float> mean;  ///< Of byte - zero.

    void set_means(std::span<const float> values) {
        mean.resize(values.size());
        for (std::size_t c = 0; c < mean.size(); ++c)
            mean[c] = std::clamp(values[c] / scale[c], -255.0F, 255.0F);
    }
};

Coding coding_of(const Layer& layer, const LayerRange& range) {
    Coding coding;
    for (int c = 0; c < layer.channels; ++c) {
        // Cutting to 0..255 then is the activation.
        const float width = range.high[c] - range.low[c];
        const float scale = (layer.activation == Activation::relu6 ? std::min(width, 6.0F) : width) / 255;
        coding.scale.push_back(layer.op == Op::input ? 1 / pixel_scale : scale);
        const int zero = layer.activation == Activation::none ? cvRound(-range.low[c] / scale) : 0;
        coding.zero.push_back(layer.op == Op::input ? pad_value : zero);
    }
    return coding;
}

/// The order in which a kernel reads one output channel's weights.
struct Order {
    int quads = 0;
    int quads_in_group = 0;
    std::vector<int> places;  ///< For each weight, by input channel and tap: its byte among the quads.
};

Order order_of(const Step& step, int inputs) {
    const int side = step.kernel;
    Order order;
    const auto fill = [&](int quads, int quads_in_group, const auto& place) {
        order = {quads, quads_in_group};
        for (int c = 0; c < inputs; ++c) {
            for (int tap = 0; tap < side * side; ++tap)
                order.places.push_back(place(c, tap / side, tap % side));
        }
    };
    if (step.kind == Kind::convolve_image) {
        // The pixels are BGR, and the weights RGB.
        const int row = image_groups_in_row(side) * quads_in_image_group;
        fill(side * row, quads_in_image_group,
             [&](int c, int y, int x) { return 4 * row * y + 3 * x + 2 - c; });
    } else if (step.kind == Kind::depthwise) {
        const int last = std::min(side, 4) - 1;
        fill((side + 3) / 4 * side, quads_in_depthwise_group,
             [&](int, int y, int x) { return y <= last ? 4 * x + last - y : 4 * (side + x); });
    } else {
        const int pixel = padded_channels(inputs);
        fill(side * side * pixel / 4, quads_in_map_group,
             [&](int c, int y, int x) { return (y * side + x) * pixel + c; });
    }
    return order;
}

/// Of the sums that most_weight_in_sum bounds, the largest. `weights` are in the kernel's order.
float heaviest_sum(std::span<const float> weights, int quads_in_group) {
    float heaviest = 0;
    for (std::size_t first = 0; first < weights.size(); first += 4 * quads_in_group) {
        std::array<float, 4> total{};
        std::array<float, 4> size{};
        for (int quad = 0; quad < quads_in_group; ++quad) {
            for (int byte = 0; byte < 4; ++byte) {
                total[byte] += weights[first + 4 * quad + byte];
                size[byte] += std::abs(weights[first + 4 * quad + byte]);
            }
        }
        const float one = size[0] + size[1] + std::abs(total[0] + total[1]);
        const float other = size[2] + size[3] + std::abs(total[2] + total[3]);
        if (!std::isfinite(one + other)) return std::numeric_limits<float>::infinity();
        heaviest = std::max({heaviest, one, other});
    }
    return heaviest / 2;
}

/// Job::shift and Job::multiplier.
struct Ratio {
    int shift = 0;
    int multiplier = 0;

    static constexpr int fraction_bits = 15;
    static constexpr float most = 1 - 0x1p-10F;

    /// The next above a value of up to `most`. A shifted sum has six or seven bits more than a byte.
    static Ratio above(float value) {
        const int shift = std::max(-7 - std::ilogb(value), 0);
        return {shift, static_cast<int>(std::ceil(std::ldexp(value, fraction_bits + shift)))};
    }

    [[nodiscard]] float value() const {
        return std::ldexp(static_cast<float>(multiplier), -fraction_bits - shift);
    }
};

Convolution identity(int channels) {
    Convolution conv{
        {{channels, channels, 1, 1}, std::vector<float>(static_cast<std::size_t>(channels) * channels)},
        std::vector<float>(channels)};
    for (std::size_t i = 0; i < conv.kernel.values.size(); i += channels + 1) conv.kernel.values[i] = 1;
    return conv;
}

/// Makes a convolution's filter, one output channel after another.
class FilterMaker {
public:
    FilterMaker(const Model& model, const Step& step, std::span<const Coding> codings, const Kernels& kernels)
        : step_(step),
          kernels_(kernels),
          input_(codings[step.input]),
          residual_(step.residual < 0 ? nullptr : &codings[step.residual]),
          rectified_(step.layer != step.result && model.network[step.layer].activation == Activation::relu),
          conv_(model.network[step.layer].op == Op::add ? identity(step.channels)
                                                        : folded(model.network[step.layer], model.weights)),
          inputs_(static_cast<int>(conv_.kernel.shape[1])),
          taps_(step.kernel * step.kernel),
          order_(order_of(step, inputs_)),
          ordered_(4 * order_.quads),
          integers_(order_.places.size()) {}

    /// May widen the scales of `result`.
    Filter make(Coding& result, std::span<const float> correction) {
        for (std::size_t c = 0; c < correction.size(); ++c) conv_.bias[c] += correction[c];
        const int channels = padded_channels(step_.channels);
        filter_.weights = cv::Mat_<std::int8_t>(channels, 4 * order_.quads, std::int8_t{0});
        for (auto* values :
             {&filter_.bias, &filter_.shift, &filter_.multiplier, &filter_.floor, &filter_.residual_weight})
            values->resize(channels);
        filter_.scale.resize(channels);
        for (int c = 0; c < step_.channels; ++c) add_channel(c, result.scale[c], result.zero[c]);
        return std::move(filter_);
    }

private:
    /// What an output channel reads of values that each input channel has.
    template <class T>
    [[nodiscard]] std::span<const T> read_by(int channel, const std::vector<T>& values) const {
        return std::span(values).subspan(step_.kind == Kind::depthwise ? channel : 0, inputs_);
    }

    /// Each input channel has its own scale, which the weights take in.
    std::span<const float> scaled_weights(int c) {
        const auto weights = std::span(conv_.kernel.values).subspan(c * integers_.size(), integers_.size());
        const std::span<const float> scales = read_by(c, input_.scale);
        for (int input = 0, i = 0; input < inputs_; ++input) {
            for (const int end = i + taps_; i < end; ++i)
                ordered_[order_.places[i]] = weights[i] *= scales[input];
        }
        return weights;
    }

    /// The finest step of the weights at which no sum can overflow.
    [[nodiscard]] float least_step(int c, float unit) const {
        // Rounding moves a weight by up to a half, or by one where it takes over its neighbour's error.
        const int limit = most_weight_in_sum - order_.quads_in_group * (taps_ == 1 ? 1 : 2);
        const float by_weights = heaviest_sum(ordered_, order_.quads_in_group) / static_cast<float>(limit);
        const float constants =
            std::abs(conv_.bias[c]) + 255 * (unit + (residual_ != nullptr ? residual_->scale[c] : 0));
        constexpr float absurd = 1e20F;
        if (!(by_weights + constants < absurd))
            throw Error(fmt::format("the weights of layer {} are damaged", step_.layer));
        return std::max(by_weights, finest_step(2 * constants));
    }

    /// Puts the integers into the channel's lane, and returns the sum of their products with inputs of zero.
    int pack(int c) {
        const int lanes = kernels_.lanes;
        std::int8_t* lane = filter_.weights[c - c % lanes] + 4 * (c % lanes);
        const std::span<const int> zeros = read_by(c, input_.zero);
        const std::span<const std::int8_t> integers = integers_;
        const std::span<const int> places = order_.places;
        const int offset = kernels_.input_offset;
        int at_zero = 0;
        for (int input = 0, i = 0, taps = taps_; std::cmp_less(input, zeros.size()); ++input) {
            for (const int end = i + taps; i < end; ++i) {
                lane[(places[i] & ~3) * lanes + (places[i] & 3)] = integers[i];
                at_zero += integers[i] * (zeros[input] - offset);
            }
        }
        return at_zero;
    }

    /// `unit` is what one step of the output's bytes stands for.
    void add_channel(int c, float& unit, int zero) {
        const std::span<const float> weights = scaled_weights(c);
        float step = least_step(c, unit);
        float start = 0;  // Of the sum, in steps, for a result of zero.
        if (step_.output < 0) {
            // Finer bytes than that would hold nothing but the weights' rounding.
            unit = std::max(unit, step / Ratio::most);
            const Ratio ratio = Ratio::above(step / unit);
            step = ratio.value() * unit;
            filter_.shift[c] = ratio.shift;
            filter_.multiplier[c] = ratio.multiplier;
            // The shift rounds down.
            start = static_cast<float>(zero) / ratio.value() + static_cast<float>((1 << ratio.shift) - 1) / 2;
        }
        if (residual_ != nullptr) {
            const float exact = residual_->scale[c] / step;
            const auto weight = static_cast<float>(filter_.residual_weight[c] = cvRound(exact));
            start += (exact - weight) * residual_->mean[c] - weight * static_cast<float>(residual_->zero[c]);
            filter_.floor[c] = rectified_ ? cvRound(start) : std::numeric_limits<std::int32_t>::min();
        }
        const float correction =
            round_filter(weights, read_by(c, input_.mean), step, most_weight_in_sum - 1, integers_);
        filter_.bias[c] = cvRound((conv_.bias[c] + correction) / step + start) - pack(c);
        filter_.scale[c] = step;
    }

    const Step& step_;
    const Kernels& kernels_;
    const Coding& input_;
    const Coding* residual_;
    bool rectified_;
    Convolution conv_;
    int inputs_;
    int taps_;
    Order order_;
    std::vector<float> ordered_;
    std::vector<std::int8_t> integers_;
    Filter filter_;
};

std::vector<std::uint8_t> border_of(const Coding& coding, int lanes) {
    const auto channels = static_cast<int>(coding.zero.size());
    std::vector<std::uint8_t> border(pixel_run * padded_channels(channels));
    for (int c = 0; c < channels; ++c) {
        for (int p = 0; p < pixel_run; ++p)
            border[(c / lanes * pixel_run + p) * lanes + c % lanes] =
                static_cast<std::uint8_t>(coding.zero[c]);
    }
    return border;
}

}  // namespace

std::vector<Filter> filters_of(const Model& model, const Ranges& ranges, std::span<const Step> steps,
                               const Kernels& kernels) {
    std::vector<Coding> codings;
    std::vector<Filter> filters;
    for (const Step& step : steps) {
        Coding result = coding_of(model.network[step.result], ranges[step.result]);
        Filter& filter = filters.emplace_back();
        if (step.kind == Kind::max_pool) {
            // It only moves bytes.
            result = codings[step.input];
        } else if (step.kind != Kind::copy_image) {
            filter = FilterMaker(model, step, codings, kernels).make(result, ranges[step.result].correction);
        }
        result.set_means(ranges[step.result].mean);
        filter.border = border_of(result, kernels.lanes);
        codings.push_back(std::move(result));
    }
    return filters;
}

}  // namespace circledet::native
