#include "runtime/native/steps.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "circledet/error.hpp"
#include "runtime/native/kernels.hpp"

namespace circledet::native {
namespace {

using Kind = Step::Kind;

/// A map's side borders are one run of pixels wide.
constexpr int largest_kernel = 2 * pixel_run + 1;
/// More products than this could overflow a sum of 32 bits.
constexpr int most_products = 1 << 16;

/// Thrown for a sound layer that has no kernel here.
struct Obstacle {
    std::string what;
};

void require(bool condition, const char* otherwise) {
    if (!condition) throw Obstacle{otherwise};
}

class Lowering {
public:
    explicit Lowering(const Model& model)
        : network_(model.network),
          size_multiple_(model.info.size_multiple),
          readers_(network_.size()),
          scales_(network_.size(), 1),
          step_of_(network_.size(), -1) {
        for (const Layer& layer : network_ | std::views::drop(1)) {
            for (const int input : layer.inputs) ++readers_[input];
        }
    }

    void add(int index) {
        const Layer& layer = network_[index];
        if (index > 0) check_shape(index);
        require(layer.activation == Activation::none || layer.activation == Activation::relu ||
                    layer.activation == Activation::relu6,
                "this activation");
        require(layer.output.empty() || layer.op == Op::conv, "an output that no convolution writes");
        require(layer.norm.empty() || layer.op == Op::conv, "a batch norm of its own");
        switch (layer.op) {
            case Op::input: return add_image(index);
            case Op::conv: return add_convolution(index);
            case Op::max_pool: return add_max_pool(index);
            case Op::add: return add_sum(index);
            case Op::upsample:
                return require(layer.stride == 2 && layer.activation == Activation::none, "this upsampling");
            default: throw Obstacle{"this kind of layer"};
        }
    }

    std::vector<Step> finish() { return std::move(steps_); }

private:
    void check_shape(int index) {
        const Layer& layer = network_[index];
        const int input = layer.inputs[0];
        const int channels = network_[input].channels;
        int& scale = scales_[index] = scales_[input];
        bool sound = true;
        if (layer.op == Op::conv || layer.op == Op::max_pool) scale *= layer.stride;
        if (layer.op == Op::conv) sound = channels % layer.groups == 0 && layer.channels % layer.groups == 0;
        if (layer.op == Op::upsample) {
            require(scale % layer.stride == 0, "a map larger than the image");
            scale /= layer.stride;
        }
        if (layer.op == Op::max_pool || layer.op == Op::upsample || layer.op == Op::add)
            sound = layer.channels == channels;
        if (layer.op == Op::add) {
            const int other = layer.inputs[1];
            sound = sound && layer.inputs.size() == 2 && network_[other].channels == channels &&
                    scales_[other] == scale;
        }
        if (!sound) throw Error(fmt::format("layer {} does not fit the shape of its input", index));
        // An odd window covers a last, partial cell. Doubling such a map would not give its finer one's size.
        const bool rounds_up = layer.op != Op::upsample && layer.kernel % 2 == 1 && scale <= max_working_size;
        require(rounds_up || size_multiple_ % std::max(scale, scales_[input]) == 0,
                "a stride that does not divide the input");
    }

    void append(Step step) {
        step.channels = network_[step.result].channels;
        step.scale = scales_[step.result];
        step_of_[step.result] = static_cast<int>(steps_.size());
        steps_.push_back(step);
    }

    /// The step that left a layer's result as bytes.
    [[nodiscard]] int stored(int layer) const {
        require(step_of_[layer] >= 0, "this use of an upsampled map");
        require(steps_[step_of_[layer]].output < 0, "an input that is also an output");
        return step_of_[layer];
    }

    [[nodiscard]] Step windowed(Kind kind, int index) const {
        const Layer& layer = network_[index];
        require(layer.kernel <= largest_kernel && layer.stride <= 2, "so large a kernel or stride");
        return {.kind = kind,
                .layer = index,
                .result = index,
                .input = stored(layer.inputs[0]),
                .kernel = layer.kernel,
                .stride = layer.stride};
    }

    void add_image(int index) {
        if (index != 0 || network_[0].channels != 3) throw Error("the input must be one image of 3 channels");
        require(readers_[0] == 1 && network_[1].op == Op::conv && network_[1].stride == 2,
                "an image that goes to anything but one convolution of stride 2");
        append({});
    }

    void add_convolution(int index) {
        const Layer& layer = network_[index];
        const int fan = network_[layer.inputs[0]].channels;
        require(layer.kernel % 2 == 1, "an even kernel");
        require(names_.insert(layer.name).second && (layer.norm.empty() || norms_.insert(layer.norm).second),
                "shared weights");
        Step step = windowed(layer.inputs[0] == 0 ? Kind::convolve_image : Kind::convolve, index);
        if (layer.groups > 1) {
            require(step.kind == Kind::convolve && layer.groups == fan && layer.groups == layer.channels &&
                        (layer.kernel == 3 || layer.kernel == 5),
                    "these groups");
            step.kind = Kind::depthwise;
        }
        require(fan / layer.groups * layer.kernel * layer.kernel <= most_products, "so many weights");
        if (!layer.output.empty()) {
            require(step.kind == Kind::convolve && step.stride == 1 && layer.activation == Activation::none,
                    "this convolution as an output");
            step.output = outputs_++;
        }
        append(step);
    }

    void add_max_pool(int index) {
        const Layer& layer = network_[index];
        // The border holds zeros, which must not beat a real value.
        const Layer& input = network_[layer.inputs[0]];
        require(input.activation != Activation::none || input.op == Op::max_pool,
                "pooling of values below zero");
        require(layer.activation == Activation::none, "an activation after pooling");
        require(layer.kernel % 2 == 1 || layer.stride == 2, "an even window at stride 1");
        append(windowed(Kind::max_pool, index));
    }

    /// The convolution just before a sum adds the other term as it stores its own result. Where there is
    /// none, one that changes nothing stands in.
    void add_sum(int index) {
        const Layer& layer = network_[index];
        Step step = steps_.back();
        auto own = std::ranges::find(layer.inputs, step.result);
        if (own != layer.inputs.end() && step.kind == Kind::convolve && step.stride == 1 &&
            step.residual < 0 && step.output < 0 && readers_[step.result] == 1 &&
            network_[step.layer].activation != Activation::relu6) {
            steps_.pop_back();
        } else {
            require(layer.channels * layer.channels <= most_products * channel_group, "so wide a sum");
            own = layer.inputs.begin() + (network_[layer.inputs[0]].op == Op::upsample ? 1 : 0);
            step = {.kind = Kind::convolve, .layer = index, .input = stored(*own)};
        }
        const int other = layer.inputs[own == layer.inputs.begin() ? 1 : 0];
        step.residual_shift = network_[other].op == Op::upsample ? 1 : 0;
        step.residual = stored(step.residual_shift == 1 ? network_[other].inputs[0] : other);
        step.result = index;
        append(step);
    }

    const Network& network_;
    int size_multiple_;
    std::vector<int> readers_;
    std::vector<int> scales_;
    std::vector<int> step_of_;
    std::set<std::string> names_;
    std::set<std::string> norms_;
    std::vector<Step> steps_;
    int outputs_ = 0;
};

}  // namespace

Steps steps_of(const Model& model) {
    Lowering lowering(model);
    for (int index = 0; std::cmp_less(index, model.network.size()); ++index) {
        try {
            lowering.add(index);
        } catch (const Obstacle& obstacle) {
            return {.obstacle = fmt::format("it has no kernel for {}, in layer {}", obstacle.what, index)};
        }
    }
    return {.steps = lowering.finish()};
}

}  // namespace circledet::native
