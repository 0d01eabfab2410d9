#pragma once

#include <cmath>
#include <source_location>
#include <string>

#include "circledet/error.hpp"
#include "train/torch/learner.hpp"

namespace circledet {

inline void expect_near(double value, double expected, double tolerance,
                        std::source_location place = std::source_location::current()) {
    if (std::abs(value - expected) <= tolerance) return;
    throw Error(std::string(place.file_name()) + ":" + std::to_string(place.line()) + ": " +
                std::to_string(value) + " is not " + std::to_string(expected));
}

// In anchor_tests.cpp.
void ssds_loss_counts_only_the_hard_negatives(const LearnerOptions& options);
void the_focal_loss_counts_every_anchor_but_the_ignored(const LearnerOptions& options);
void yolos_loss_and_its_gradient_are_darknets(const LearnerOptions& options);
void sgd_and_rmsprop_take_the_steps_of_their_formulas(const LearnerOptions& device);

}  // namespace circledet
