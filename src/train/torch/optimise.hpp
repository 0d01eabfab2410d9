#pragma once

#include <cmath>

#include <ATen/core/Tensor.h>

#include "train/torch/optimiser.hpp"

namespace circledet {

/// Flat tensors with a value for each of some weights.
struct Optimised {
    at::Tensor weights;
    at::Tensor gradient;
    at::Tensor moment1;
    at::Tensor moment2;
    at::Tensor rate;  ///< The share of the learning rate.
    at::Tensor decay;
};

/// Moves the weights and their moments. `step` counts from 1.
inline void optimise(Optimiser optimiser, const Optimised& part, double learning_rate, double step) {
    constexpr double momentum = 0.9;
    const auto& [weights, gradient, moment1, moment2, rate, decay] = part;
    if (optimiser == Optimiser::adamw) {
        constexpr double beta2 = 0.999;
        constexpr double epsilon = 1e-8;
        moment1.lerp_(gradient, 1 - momentum);
        moment2.mul_(beta2).addcmul_(gradient, gradient, 1 - beta2);
        const at::Tensor spread = moment2.mul(1 / (1 - std::pow(beta2, step))).sqrt_().add_(epsilon);
        weights.addcmul_(weights, decay, -learning_rate);
        weights.addcdiv_(moment1.mul(rate), spread, -learning_rate / (1 - std::pow(momentum, step)));
        return;
    }
    const at::Tensor penalised = gradient.addcmul(weights, decay);
    if (optimiser == Optimiser::sgd) {
        weights.addcmul_(moment1.mul_(momentum).add_(penalised), rate, -learning_rate);
        return;
    }
    // TensorFlow's mean square starts at 1, and moment2 at 0.
    constexpr double memory = 0.9;
    moment2.mul_(memory).addcmul_(penalised, penalised, 1 - memory);
    moment1.mul_(momentum).addcdiv_(penalised, moment2.add(std::pow(memory, step) + 1).sqrt_(),
                                    learning_rate);
    weights.addcmul_(moment1, rate, -1);
}

}  // namespace circledet
