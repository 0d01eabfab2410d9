#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"
#include "train/adapt/class_cues.hpp"
#include "train/config/config.hpp"

// Settles what a config leaves to the photos and the starting model. docs/fine-tuning.md has the reasons.

namespace circledet {

/// Settles the size at which photos train, the crop, and the sizes at which `info`'s model will search.
/// `info` comes as the starting model's, and `skill` is that model's on the photos; 0 for a new network.
void plan_framing(Config& config, ModelInfo& info, const std::vector<Photo>& photos, double skill);

/// Turns off the changes to crops that would erase a cue. Returns what it did, for the user.
std::vector<std::string> spare_classes(Config& config, ModelInfo& info, const ClassCues& cues);

struct Evidence {
    double skill = 0;
    std::size_t photos = 0;  ///< Those with objects, whether people or a teacher labelled them.
    double unexplained = 0;  ///< With new classes, the share of the doubt about them that colour leaves.
};

/// Settles the rate, the frozen stages and the length.
void plan_schedule(ScheduleConfig& schedule, const Evidence& evidence);

}  // namespace circledet
