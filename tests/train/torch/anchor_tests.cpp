// The losses and optimisers of the networks with anchors, against values worked by hand.

#include <numbers>

#include <ATen/ops/tensor.h>

#include "checks.hpp"
#include "examples.hpp"
#include "train/torch/loss.hpp"

namespace circledet {
namespace {

using Values = std::vector<float>;

/// The logits of 0.8 and 0.2.
const float sure = std::log(4.0F);
const float doubtful = -sure;

/// Builds a batch of two equal crops, whose outputs have one cell each.
class TwoCrops {
public:
    TwoCrops(const LearnerOptions& options, const LossConfig& config)
        : input{.config = config}, device_(options.cuda ? at::kCUDA : at::kCPU) {}

    void output(const Values& maps) {
        input.outputs.push_back(
            at::tensor(maps).view({1, -1, 1, 1}).repeat({2, 1, 1, 1}).to(device_).requires_grad_());
    }

    void target(const char* name, int width, const Values& rows) {
        input.targets[name] = at::tensor(rows).view({1, -1, width}).repeat({2, 1, 1}).to(device_);
    }

    LossInput input;

private:
    at::Device device_;
};

/// Six anchors apart from each other. The first has an object, and the last is ignored.
LossInput ssd_input(const LearnerOptions& options, const LossConfig& config) {
    TwoCrops batch(options, config);
    batch.output(Values(24));
    batch.output({0, sure, /**/ 0, sure, /**/ 0, 0, /**/ 0, doubtful, /**/ sure, doubtful, /**/ 0, 9});
    batch.target("anchors", 4, {0, 0, 9, 9, 10, 0, 9, 9, 20, 0, 9, 9, 30, 0, 9, 9, 40, 0, 9, 9, 50, 0, 9, 9});
    batch.target("positive", 1, {1, 0, 0, 0, 0, 0});
    batch.target("negative", 1, {0, 1, 1, 1, 1, 0});
    Values codes{0.5, -3, 0, 0};
    codes.resize(24, 7);
    batch.target("values", 4, codes);
    return batch.input;
}

/// Huber's loss of those codes.
constexpr double box_loss = 0.5 * 0.5 * 0.5 + (3 - 0.5);

double value(const LossTerms& terms, const char* name) {
    return terms.at(name).item<double>();
}

}  // namespace

void ssds_loss_counts_only_the_hard_negatives(const LearnerOptions& options) {
    LossInput input = ssd_input(options, {.size_weight = 1, .least_negatives = 1});
    const LossTerms terms = SsdHead{}.loss(input);
    // The chance of the right answer in both slots, for the object and the three hardest negatives.
    expect_near(value(terms, "class"), -std::log((0.5 * 0.8) * (0.5 * 0.2) * (0.5 * 0.5) * (0.5 * 0.8)),
                1e-5);
    expect_near(value(terms, "circle"), box_loss, 1e-5);

    input.targets.at("positive").zero_();
    expect_near(value(SsdHead{}.loss(input), "class"), -2 * std::log(0.5 * 0.2), 1e-5);
    expect_near(value(SsdHead{}.loss(input), "circle"), 0, 0);
}

void the_focal_loss_counts_every_anchor_but_the_ignored(const LearnerOptions& options) {
    const LossTerms terms = RetinaHead{}.loss(ssd_input(options, {.focal_alpha = 2, .size_weight = 1}));
    const auto wrongly = [](double score) { return -score * score * std::log(1 - score); };
    expect_near(value(terms, "class"),
                0.25 * wrongly(0.2) + 0.75 * (5 * wrongly(0.5) + 2 * wrongly(0.8) + 2 * wrongly(0.2)), 1e-5);
    expect_near(value(terms, "circle"), box_loss / 4, 1e-5);
}

void yolos_loss_and_its_gradient_are_darknets(const LearnerOptions& options) {
    TwoCrops batch(options, {.size_weight = 1});
    // The first anchor has the object, and predicts a square of 20 at (16, 16). The next two predict the
    // object exactly; the one that is sure of its class is spared. The last predicts something else.
    batch.output({0, 0, 0, 0, sure, 0, /**/ 0, 0, 0, 0, 0, sure, /**/ 0, 0, 0, 0, 0, doubtful});
    batch.output({0, 0, 0, 0, doubtful, sure});
    batch.target("anchors", 4, {16, 16, 20, 20, 20, 16, 40, 30, 20, 16, 40, 30, 20, 16, 5, 5});
    batch.target("positive", 1, {1, 0, 0, 0});
    batch.target("negative", 1, {0, 1, 1, 1});
    Values boxes{20, 16, 40, 30};
    boxes.resize(16);
    batch.target("values", 4, boxes);
    const LossTerms terms = YoloHead{}.loss(batch.input);
    expect_near(value(terms, "objectness"), -std::log(0.8 * 0.5 * 0.8), 1e-5);
    expect_near(value(terms, "class"), std::log(2), 1e-5);
    // The square lies inside the object: the IoU is a third, and the diagonal around both is 50.
    const double shape = std::pow(2 / std::numbers::pi * (std::atan(4.0 / 3) - std::atan(1.0)), 2);
    expect_near(value(terms, "circle"), 0.07 * (2.0 / 3 + 16.0 / 2500 + shape * shape / (2.0 / 3 + shape)),
                1e-6);

    // Only the distance changes with x. Its slope by the pixel becomes one by the image's side of 416.
    terms.at("circle").backward();
    expect_near(batch.input.outputs[0].grad().flatten()[0].item<double>(), 0.07 * 416 * (2 * -4.0 / 2500) / 2,
                1e-5);
}

void sgd_and_rmsprop_take_the_steps_of_their_formulas(const LearnerOptions& device) {
    for (const Optimiser optimiser : {Optimiser::sgd, Optimiser::rmsprop}) {
        LearnerOptions options = device;
        options.weight_decay = 0.5;
        options.backbone_rate = 0.25;
        options.optimiser = optimiser;
        const Weights start = example_weights(example_network());
        for (const auto& [name, decay, share] : {std::tuple{"head.weight", 0.5, 1.0},
                                                 {"head.bias", 0.0, 1.0},
                                                 {"stem.conv.weight", 0.5, 0.25}}) {
            Learner learner(example_network(), start, options);
            double weight = start.at(name).values[0];
            double speed = 0;
            double mean_square = 1;
            for (int step = 1; step <= 2; ++step) {
                learner.compute_gradient(example_batch(0), DenseHead{}, example_loss);
                const double slope = learner.gradient().at(name).values[0] + decay * weight;
                mean_square = 0.9 * mean_square + 0.1 * slope * slope;
                speed =
                    0.9 * speed + (optimiser == Optimiser::sgd ? slope : slope / std::sqrt(mean_square + 1));
                weight -= 0.01 * share * speed;
                learner.update(0.01, step);
                expect_near(learner.weights().at(name).values[0], weight, 1e-6);
            }
        }
    }
}

}  // namespace circledet
