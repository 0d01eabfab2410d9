// The tests of src/train/torch. They use no library but LibTorch, so that they build on a bare GPU machine.
// With the argument "cuda" they run on the GPU.

#include <cmath>
#include <iostream>
#include <string>

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>
#if CIRCLEDET_CPU_KERNELS
#include <hwy/highway.h>
#endif

#include "checks.hpp"
#include "examples.hpp"
#include "train/torch/cpu_kernels.hpp"
#include "train/torch/learner.hpp"
#include "train/torch/winograd.hpp"
#include "zoo/cbam.hpp"

namespace circledet {
namespace {

/// Weights with which every cell gives these values.
Weights constant_output(const std::vector<float>& maps) {
    Weights weights = example_weights(example_network(static_cast<int>(maps.size())));
    std::ranges::fill(weights.at("head.weight").values, 0);
    weights.at("head.bias").values = maps;
    return weights;
}

/// `index` counts through the crops, the cells and the classes.
void add_peak(Batch& batch, std::size_t index) {
    const std::size_t count = batch.targets[0]["positive"].values.size();
    batch.targets[index / count]["positive"].values[index % count] = 1;
    batch.targets[index / count]["negative"].values[index % count] = 0;
}

Losses gradient_of(Learner& learner, const Batch& batch) {
    return learner.compute_gradient(batch, DenseHead{}, example_loss);
}

void losses_match_values_worked_by_hand(const LearnerOptions& options) {
    Batch batch = example_batch(0);
    add_peak(batch, 0);
    add_peak(batch, 20);
    batch.targets[0]["negative"].values[1] = 0.0625;  // (1 - 0.5)^4
    std::ranges::copy(std::vector{0.25F, 0.5F, 5.0F}, batch.targets[0]["values"].values.begin());
    std::ranges::copy(std::vector{1.0F, 1.0F, 0.1F}, batch.targets[0]["weights"].values.begin());
    // Every score is 0.2.
    Learner learner(example_network(), constant_output({std::log(0.25F), 0, 1, 2}), options);
    const Losses loss = gradient_of(learner, batch);
    expect_near(loss.at("heatmap"), -(2 * 0.64 * std::log(0.2) + 29.0625 * 0.04 * std::log(0.8)) / 2, 1e-5);
    expect_near(loss.at("circle"), (0.25 + 0.5 + 0.1 * 3) / 2, 1e-6);
}

void the_class_loss_is_the_cross_entropy_at_the_objects(const LearnerOptions& device) {
    Batch batch = example_batch(0, 2);
    add_peak(batch, 0);
    add_peak(batch, 20);
    add_peak(batch, 41);
    // The classes stand at 3 to 1 in every cell.
    Learner learner(example_network(5), constant_output({std::log(3.0F), 0, 0, 0, 0}), device);
    const Losses loss =
        learner.compute_gradient(batch, DenseHead{.classes = 2}, {.focal_alpha = 2, .class_weight = 3});
    // Smoothed, the three objects count as 1.95 of the first class and 1.05 of the second.
    expect_near(loss.at("class"), -(1.95 * std::log(0.75) + 1.05 * std::log(0.25)), 1e-4);
}

void classes_apart_share_one_objects_odds(const LearnerOptions& device) {
    Batch batch = example_batch(0, 2);
    add_peak(batch, 0);
    add_peak(batch, 41);
    batch.targets[0]["classes known"] = {{1, 1, 1}, {1}};
    batch.targets[1]["classes known"] = {{1, 1, 1}, {0}};
    // Odds of 3 and 1 make an object's score of 0.8 in each of the 32 cells.
    Learner learner(example_network(5), constant_output({std::log(3.0F), 0, 0, 0, 0}), device);
    const Losses loss = learner.compute_gradient(
        batch, DenseHead{.classes = 2}, {.focal_alpha = 2, .class_weight = 1, .classes_apart = true});
    expect_near(loss.at("heatmap"), -(2 * 0.04 * std::log(0.8) + 30 * 0.64 * std::log(0.2)) / 2, 1e-4);
    expect_near(loss.at("class"), -(0.95 * std::log(0.75) + 0.05 * std::log(0.25)), 1e-4);
}

void a_teachers_terms_match_values_worked_by_hand(const LearnerOptions& options) {
    // The student scores 0.5 everywhere; the teacher 0.8, with a radius of 4 cells, which halves each cell's
    // weight.
    Learner student(example_network(), constant_output({0, 0.25, 0, std::log(4.0F)}), options);
    const Learner teacher(example_network(), constant_output({std::log(4.0F), 0, 0, std::log(4.0F)}),
                          options);
    const Losses loss = student.compute_gradient(example_batch(0), DenseHead{},
                                                 {.focal_alpha = 2, .teacher_weight = 3}, &teacher);
    expect_near(loss.at("taught heatmap"), 3 * (0.8 * std::log(1.6) + 0.2 * std::log(0.4)) / 0.64, 1e-4);
    expect_near(loss.at("taught circle"), 3 * 0.25, 1e-4);
}

void a_batch_without_objects_has_a_finite_loss(const LearnerOptions& options) {
    Learner learner(example_network(), constant_output({0, 0, 0, 0}), options);
    const Losses loss = gradient_of(learner, example_batch(0));
    expect_near(loss.at("heatmap"), 32 * 0.25 * std::log(2), 1e-5);
    expect_near(loss.at("circle"), 0, 0);
}

void extreme_logits_have_a_finite_loss_with_a_gradient(const LearnerOptions& options) {
    Batch batch = example_batch(0);
    add_peak(batch, 0);
    for (const auto& [logit, wrong_cells] : {std::pair{-30.0F, -1.0}, {30.0F, 31.0}}) {
        Learner learner(example_network(), constant_output({logit, 0, 0, 0}), options);
        expect_near(gradient_of(learner, batch).at("heatmap"), wrong_cells * logit, 1e-3);
        expect_near(learner.gradient().at("head.bias").values[0], wrong_cells, 1e-3);
    }
}

void the_first_step_is_adamws_and_spares_frozen_stages(const LearnerOptions& device) {
    LearnerOptions options = device;
    options.weight_decay = 0.5;
    options.frozen_stages = 1;
    options.averaging = 0.9;
    const Weights before = example_weights(example_network());
    Learner learner(example_network(), before, options);
    gradient_of(learner, example_batch(0));
    learner.update(0.01, 1);
    const auto first = [](const Weights& weights, const char* name) { return weights.at(name).values[0]; };
    const double step = std::copysign(0.01, first(learner.gradient(), "head.weight"));
    expect_near(first(learner.weights(), "head.weight"), first(before, "head.weight") * 0.995 - step, 1e-6);
    expect_near(first(learner.weights(), "head.bias"), first(before, "head.bias") - 0.01, 1e-6);
    expect_near(first(learner.averaged_weights(), "head.bias"), first(before, "head.bias") - 0.01 * 10 / 11,
                1e-6);
    for (const char* name : {"stem.conv.weight", "stem.bn.running_mean"})
        expect_near(first(learner.weights(), name), first(before, name), 0);
}

void a_step_reaches_every_weight_of_a_large_network_once(const LearnerOptions& options) {
    NetworkBuilder net;
    const int stem = net.conv_norm(NetworkBuilder::image, "stem", {.channels = 128, .stride = 2});
    net.output(net.head(net.conv_norm(stem, "wide", {.channels = 128, .stride = 2}), "head", 4));
    const Weights before = example_weights(net.network());
    Learner learner(net.network(), before, options);
    gradient_of(learner, example_batch(0));
    learner.update(0.01, 1);
    const Weights after = learner.weights();
    for (const auto& [name, gradient] : learner.gradient()) {
        const std::vector<float>& from = before.at(name).values;
        const std::vector<float>& to = after.at(name).values;
        for (std::size_t i = 0; i < from.size(); ++i)
            expect_near(from[i] - to[i], 0.01 * gradient.values[i] / (std::abs(gradient.values[i]) + 1e-8),
                        1e-5);
    }
}

void mixed_precision_learns_a_batch(const LearnerOptions& device) {
    LearnerOptions options = device;
    options.allow_bf16 = true;
    Batch batch = example_batch(0);
    add_peak(batch, 5);
    Learner learner(example_network(), example_weights(example_network()), options);
    for (int step = 1; step <= 150; ++step) {
        gradient_of(learner, batch);
        learner.update(0.02, step);
    }
    expect_near(gradient_of(learner, batch).at("heatmap"), 0, 0.05);
}

void attention_has_the_gradient_that_differences_give(const LearnerOptions& device) {
    NetworkBuilder net;
    const int stem = net.conv_norm(NetworkBuilder::image, "stem", {.channels = 32, .stride = 4});
    net.output(net.head(cbam(net, stem, "attention"), "head", 4));
    Batch batch = example_batch(0);
    add_peak(batch, 5);
    Weights weights = example_weights(net.network());
    const auto loss_with = [&](const std::string& name, float change) {
        Weights moved = weights;
        moved.at(name).values[0] += change;
        Learner learner(net.network(), moved, {});
        return gradient_of(learner, batch).at("heatmap");
    };
    Learner learner(net.network(), weights, device);
    gradient_of(learner, batch);
    for (const char* name : {"attention.fc2.bias", "attention.spatial.bn.weight", "stem.bn.bias"}) {
        const double slope = (loss_with(name, 0.01F) - loss_with(name, -0.01F)) / 0.02;
        expect_near(learner.gradient().at(name).values[0] / slope, 1, 0.1);
    }
}

#if CIRCLEDET_CPU_KERNELS

/// Compares two results, and their gradients with respect to `inputs`.
void expect_alike(const at::Tensor& ours, const at::Tensor& theirs, const std::vector<at::Tensor>& inputs,
                  double tolerance) {
    const at::Tensor direction = at::randn(theirs.sizes());
    const auto with_gradients = [&](const at::Tensor& y) {
        std::vector<at::Tensor> all = torch::autograd::grad({y.mul(direction).sum()}, inputs);
        all.push_back(y.to(at::kFloat));
        return all;
    };
    const std::vector<at::Tensor> a = with_gradients(ours);
    const std::vector<at::Tensor> b = with_gradients(theirs);
    for (std::size_t i = 0; i < a.size(); ++i)
        expect_near(a[i].sub(b[i]).norm().div(b[i].norm()).item<double>(), 0, tolerance);
}

void the_cpu_kernels_agree_with_libtorchs() {
    for (const auto& [type, tolerance] : {std::pair{at::kFloat, 1e-4}, {at::kBFloat16, 2e-2}}) {
        const at::Tensor x = at::randn({3, 32, 9, 7}).add(3).to(type).to(at::kFloat).requires_grad_();
        for (const Clamp clamp : {Clamp{}, Clamp{.low = 0}, Clamp{0, 1.5F}}) {
            const BatchNorm ours{at::randn({32}).requires_grad_(), at::randn({32}).requires_grad_(),
                                 at::zeros({32}), at::ones({32})};
            const at::Tensor mean = at::zeros({32});
            const at::Tensor variance = at::ones({32});
            const at::Tensor y =
                at::batch_norm(x, ours.gain, ours.bias, mean, variance, true, 0.1, 1e-5, false);
            expect_alike(clamped_batch_norm(x.to(type), ours, clamp), y.clamp(clamp.low, clamp.high),
                         {x, ours.gain, ours.bias}, tolerance);
            expect_near(ours.mean.sub(mean).norm().add(ours.variance.sub(variance).norm()).item<double>(), 0,
                        1e-4);
        }
        for (const auto& [side, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {5, 2}}) {
            const at::Tensor kernel = at::randn({32, 1, side, side}).requires_grad_();
            expect_alike(depthwise_convolution(x.to(type), kernel, stride),
                         at::conv2d(x, kernel, {}, stride, side / 2, 1, 32), {x, kernel}, tolerance);
        }
    }
}

void winograds_convolution_agrees_with_libtorchs() {
    // Whole tiles, tiles that the edge cuts, and an image thinner than one tile.
    for (const auto& [height, width] : {std::pair{8, 12}, {9, 14}, {1, 23}}) {
        const at::Tensor x = at::randn({3, 40, height, width}).requires_grad_();
        const at::Tensor kernel = at::randn({32, 40, 3, 3}).requires_grad_();
        const auto plain = [&](const at::Tensor& input) { return at::conv2d(input, kernel, {}, 1, 1); };
        expect_alike(winograd_convolution(x, kernel), plain(x), {x, kernel}, 1e-4);
        expect_alike(winograd_convolution(x.detach(), kernel), plain(x.detach()), {kernel}, 1e-4);
    }
}

void our_kernels_agree_with_libtorchs_on_each_instruction_set(const LearnerOptions& /*unused*/) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        the_cpu_kernels_agree_with_libtorchs();
        winograds_convolution_agrees_with_libtorchs();
    }
    hwy::SetSupportedTargetsForTest(0);
}

#endif

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) {
    using namespace circledet;
    const LearnerOptions options{.cuda = argc > 1 && argv[1] == std::string("cuda")};
    int passed = 0;
    int failed = 0;
    for (const auto test : {
             losses_match_values_worked_by_hand,
             the_class_loss_is_the_cross_entropy_at_the_objects,
             classes_apart_share_one_objects_odds,
             a_teachers_terms_match_values_worked_by_hand,
             a_batch_without_objects_has_a_finite_loss,
             extreme_logits_have_a_finite_loss_with_a_gradient,
             the_first_step_is_adamws_and_spares_frozen_stages,
             a_step_reaches_every_weight_of_a_large_network_once,
             mixed_precision_learns_a_batch,
             ssds_loss_counts_only_the_hard_negatives,
             the_focal_loss_counts_every_anchor_but_the_ignored,
             yolos_loss_and_its_gradient_are_darknets,
             sgd_and_rmsprop_take_the_steps_of_their_formulas,
             attention_has_the_gradient_that_differences_give,
#if CIRCLEDET_CPU_KERNELS
             our_kernels_agree_with_libtorchs_on_each_instruction_set,
#endif
         }) {
        try {
            test(options);
            ++passed;
        } catch (const std::exception& error) {
            std::cout << "test " << passed + ++failed << " failed: " << error.what() << '\n';
        }
    }
    std::cout << passed << " passed, " << failed << " failed\n";
    return failed == 0 ? 0 : 1;
}
