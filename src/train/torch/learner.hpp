#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "heads/head.hpp"
#include "model/network.hpp"
#include "train/samples/batch.hpp"
#include "train/torch/optimiser.hpp"

// The one door to LibTorch. Only plain data passes through it.

namespace circledet {

struct LearnerOptions {
    double weight_decay =
        0;                 ///< On kernels only. AdamW's is decoupled; the others' is a part of the gradient.
    double averaging = 0;  ///< The decay of the moving average of the weights.
    double backbone_rate = 1;  ///< The backbone's share of the learning rate.
    int frozen_stages = 0;     ///< Backbone stages up to this one do not learn.
    bool allow_bf16 = false;   ///< Used only where the hardware has it.
    bool cuda = false;
    int threads = 0;
    Optimiser optimiser = Optimiser::adamw;
};

/// The value of each term of a loss, by name. Their sum is what training lowers.
using Losses = std::map<std::string, float>;

/// Throws Error unless LibTorch can use a GPU.
void require_cuda();

/// A network's weights, and the optimiser that moves them.
class Learner {
public:
    Learner(const Network& network, const Weights& weights, const LearnerOptions& options);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;
    ~Learner();

    /// The forward and backward pass. A teacher has the same head, and is on the same device.
    Losses compute_gradient(const Batch& batch, const Head& head, const LossConfig& config,
                            const Learner* teacher = nullptr);
    /// Hands the gradient and the batch norms' statistics to `average`, and keeps what it makes of them.
    void average_across(const std::function<void(std::span<float>)>& average);
    [[nodiscard]] bool gradient_is_finite() const;
    /// `step` counts from 1.
    void update(double learning_rate, std::int64_t step);

    /// The outputs for an image of interleaved RGB, as in detection.
    [[nodiscard]] std::vector<Tensor> predict(std::span<const std::uint8_t> pixels, int width,
                                              int height) const;

    [[nodiscard]] Weights weights() const;
    [[nodiscard]] Weights averaged_weights() const;
    [[nodiscard]] Weights gradient() const;
    /// What a resumed run needs beside weights().
    [[nodiscard]] Weights state() const;
    void restore(const Weights& state);

    [[nodiscard]] bool uses_bf16() const;

private:
    struct Tensors;
    std::unique_ptr<Tensors> tensors_;
};

}  // namespace circledet
