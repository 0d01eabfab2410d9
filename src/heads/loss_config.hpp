#pragma once

#include "base/named_fields.hpp"

namespace circledet {

/// The `loss` keys of a training config: what the heads make targets and losses by.
/// configs/defaults.json gives each one's default, range and meaning.
struct LossConfig {
    double min_diameter = 0;
    double sigma = 0;
    double core = 1;
    double size_emphasis = 0;
    double reframed_background = 1;
    double focal_alpha = 0;
    double focal_beta = 0;
    double offset_weight = 0;
    double size_weight = 0;
    double class_weight = 0;
    double teacher_weight = 0;
    bool classes_apart = false;
    int least_negatives = 0;

    CIRCLEDET_NAMED_FIELDS(min_diameter, sigma, core, size_emphasis, reframed_background, focal_alpha,
                           focal_beta, offset_weight, size_weight, class_weight, teacher_weight,
                           classes_apart, least_negatives)
    bool operator==(const LossConfig&) const = default;
};

}  // namespace circledet
