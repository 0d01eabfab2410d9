#pragma once

namespace circledet {

/// The `loss` keys of a training config: what the heads make targets and losses by.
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
};

}  // namespace circledet
