#include "export/calibrate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <onnx/onnx_pb.h>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "base/statistics.hpp"
#include "detect/network_input.hpp"
#include "detect/score_map.hpp"
#include "heads/head.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/native/native.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {
namespace {

/// A range ends at an extreme that this share of the views stay within: one odd photo must not coarsen the
/// rest.
constexpr double share_of_views = 0.95;
/// Objects stir a channel the most, so cutting its extremes lowers their scores. That costs more than coarser
/// steps.
constexpr double headroom = 1.4;
/// A channel that the photos hardly stirred may answer to other things, so it gets at least this share of its
/// layer's median range.
constexpr double least_share_of_median = 0.5;

/// A change of exposure or of the light's colour: each value becomes gain * value + lift.
struct Light {
    cv::Vec3f gain;
    float lift = 0;
};

const std::array<Light, 6> lights{{{{0.4F, 0.4F, 0.4F}},
                                   {{1.7F, 1.7F, 1.7F}},
                                   {{1.5F, 1.5F, 1.5F}, -60},
                                   {{0.7F, 1.0F, 1.3F}},
                                   {{1.3F, 1.0F, 0.7F}},
                                   {{1.2F, 0.6F, 1.2F}}}};

cv::Mat in_light(const cv::Mat& image, const Light& light) {
    cv::Matx34f change;
    for (int c = 0; c < 3; ++c) {
        change(c, c) = light.gain[c];
        change(c, 3) = light.lift;
    }
    cv::Mat changed;
    cv::transform(image, changed, change);
    return changed;
}

void fill(NetworkInput& input, const Model& model, const cv::Mat& image) {
    input.fill(image, ChannelOrder::bgr, scaled_size(image.size(), model.info.working_size),
               model.info.size_multiple);
}

/// How much each place matters: the square of its score.
cv::Mat attention_of(const Model& model, const std::vector<Tensor>& outputs, cv::Size size) {
    const cv::Mat scores = score_map(head_of(model.info), outputs, size);
    return scores.mul(scores);
}

/// For each map, the sum of the errors, each weighed by `attention`.
cv::Mat weighed_errors(const Tensor& exact, const Tensor& rounded, const cv::Mat& attention) {
    cv::Mat weights;
    cv::resize(attention, weights,
               cv::Size(static_cast<int>(exact.shape[2]), static_cast<int>(exact.shape[1])), 0, 0,
               cv::INTER_AREA);
    const cv::Mat errors = cv::Mat(exact.values) - cv::Mat(rounded.values);
    return errors.reshape(1, static_cast<int>(exact.shape[0])) *
           weights.reshape(1, static_cast<int>(weights.total())) * ratio(attention.total(), weights.total());
}

LayerRange range_of(const Tensor& result) {
    const cv::Mat channels = cv::Mat(result.values).reshape(1, static_cast<int>(result.shape[0]));
    LayerRange range;
    for (int c = 0; c < channels.rows; ++c) {
        double low = 0;
        double high = 0;
        cv::minMaxIdx(channels.row(c), &low, &high);
        range.low.push_back(static_cast<float>(low));
        range.high.push_back(static_cast<float>(high));
        range.mean.push_back(static_cast<float>(cv::mean(channels.row(c))[0]));
        if (!std::isfinite(range.mean.back())) throw Error("the network gives values that are not finite");
    }
    return range;
}

LayerRange summarise(const std::vector<Ranges>& views, std::size_t layer) {
    LayerRange range{.mean = mean_of(views, layer)};
    std::vector<double> widths;
    for (std::size_t c = 0; c < range.mean.size(); ++c) {
        std::vector<double> lows;
        std::vector<double> highs;
        for (const Ranges& view : views) {
            lows.push_back(view[layer].low[c]);
            highs.push_back(view[layer].high[c]);
        }
        range.low.push_back(static_cast<float>(std::min(headroom * quantile(lows, 1 - share_of_views), 0.0)));
        range.high.push_back(static_cast<float>(std::max(headroom * quantile(highs, share_of_views), 0.0)));
        widths.push_back(range.high[c] - range.low[c]);
    }
    // Channels that are always zero say nothing of the layer's scale.
    std::vector<double> stirred = widths;
    std::erase(stirred, 0.0);
    const double least = std::max(least_share_of_median * quantile(stirred, 0.5), 1e-9);
    for (std::size_t c = 0; c < widths.size(); ++c) {
        const auto missing = static_cast<float>(std::max(least - widths[c], 0.0));
        const float below = range.low[c] < 0 ? missing / 2 : 0;
        range.low[c] -= below;
        range.high[c] += missing - below;
        range.mean[c] = std::clamp(range.mean[c], range.low[c], range.high[c]);
    }
    return range;
}

}  // namespace

std::vector<Ranges> observe(const Model& model, const Images& images, int threads) {
    const auto runtime = open_onnxruntime(to_onnx_with_all_outputs(model), {.threads = threads});
    std::vector<Ranges> observed(images.count);
    NetworkInput input;
    std::vector<Tensor> results;
    for (std::size_t i = 0; i < images.count; ++i) {
        fill(input, model, images.read(i));
        runtime->run(input.image(), results);
        for (const Tensor& result : results) observed[i].push_back(range_of(result));
    }
    return observed;
}

std::vector<float> mean_of(const std::vector<Ranges>& observed, std::size_t layer) {
    std::vector<float> mean(observed.at(0)[layer].mean.size());
    for (const Ranges& each : observed) {
        for (std::size_t c = 0; c < mean.size(); ++c)
            mean[c] += each[layer].mean[c] / static_cast<float>(observed.size());
    }
    return mean;
}

Ranges ranges_over(const Model& model, const Images& images, int threads) {
    // Half of the views are the photos as they are. However few they are, each light gets a view.
    const auto view = [&](std::size_t i) {
        const cv::Mat image = images.read(i / 2 % images.count);
        return i % 2 == 0 ? image : in_light(image, lights.at(i / 2 % lights.size()));
    };
    const std::vector<Ranges> views =
        observe(model, {2 * std::max(images.count, lights.size()), view}, threads);
    Ranges ranges;
    for (std::size_t layer = 0; layer < model.network.size(); ++layer)
        ranges.push_back(summarise(views, layer));
    return ranges;
}

// Objects all look alike to the rounded weights, so much of the error on them is one shift: all radii 2%
// short, say.
Ranges calibrate(const Model& model, const Images& images, int threads) {
    Ranges ranges = ranges_over(model, images, threads);
    const auto in_float = open_onnxruntime(to_onnx(model), {.threads = threads});
    const auto in_int8 = open_native(model, ranges, 1);
    NetworkInput input;
    std::vector<Tensor> exact;
    std::vector<Tensor> rounded;
    std::vector<cv::Mat> errors;
    double attention_spent = 1;  // So that a few faint cells correct little.
    for (std::size_t i = 0; i < images.count; ++i) {
        fill(input, model, images.read(i));
        in_float->run(input.image(), exact);
        in_int8->run(input.image(), rounded);
        const cv::Mat attention = attention_of(model, exact, input.image().padded);
        attention_spent += cv::sum(attention)[0];
        for (std::size_t output = 0; output < exact.size(); ++output) {
            if (i == 0)
                errors.emplace_back(cv::Mat::zeros(static_cast<int>(exact[output].shape[0]), 1, CV_32F));
            errors[output] += weighed_errors(exact[output], rounded[output], attention);
        }
    }
    auto error = errors.begin();
    for (std::size_t layer = 0; layer < ranges.size(); ++layer) {
        if (!model.network[layer].output.empty())
            ranges[layer].correction = cv::Mat(*error++ / attention_spent);
    }
    return ranges;
}

std::vector<int> sizes_to_compare(int working_size) {
    std::vector<int> sizes;
    for (int sixteenths = 14; sixteenths <= 18; ++sixteenths)
        sizes.push_back(std::clamp(working_size * sixteenths / 16, min_working_size, max_working_size));
    return sizes;
}

std::string with_ranges(const std::string& file, const Ranges& ranges) {
    onnx::ModelProto proto;
    if (!proto.ParseFromString(file)) throw Error("not a whole ONNX model");
    auto& entries = *proto.mutable_metadata_props();
    const auto old =
        std::ranges::find_if(entries, [](const auto& entry) { return entry.key() == ranges_key; });
    onnx::StringStringEntryProto& entry = old != entries.end() ? *old : *entries.Add();
    entry.set_key(ranges_key);
    entry.set_value(ranges_to_text(ranges));
    return proto.SerializeAsString();
}

}  // namespace circledet
