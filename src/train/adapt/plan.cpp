#include "train/adapt/plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "train/adapt/skill.hpp"
#include "train/samples/training_set.hpp"
#include "zoo/dinov2.hpp"

namespace circledet {
namespace {

/// Where `value` lies between `low` and `high`, from 0 to 1.
double position(double value, double low, double high) {
    return std::clamp((value - low) / (high - low), 0.0, 1.0);
}

double between_in_ratio(double low, double high, double position) {
    return low * std::pow(high / low, position);
}

}  // namespace

void plan_framing(Config& config, ModelInfo& info, const std::vector<Photo>& photos, double skill) {
    const bool knows = skill >= knowing_skill && config.size == 0;
    // Validating large at several scales would take most of a run.
    const bool keeps_scales =
        knows && info.multi_scale && config.keep_framing && config.network.backbone != dinov2_backbone;
    if (config.size == 0) config.size = choose_working_size(photos);
    if (keeps_scales) {
        config.multi_scale = true;
        config.size = std::max(config.size, info.working_size);
        AugmentConfig& augment = config.augment;
        augment.wide_view = std::max(augment.wide_view, 0.15);
        // Fruit hangs down and is lit from above, and the start has learned to use that.
        if (std::exchange(augment.any_angle, false)) augment.rotation = std::max(augment.rotation, 15.0);
        augment.close_up = std::max(augment.close_up, 0.1);
        config.loss.min_diameter = std::max(config.loss.min_diameter, 10.0);
    } else {
        info.working_size = config.size;
    }
    info.multi_scale = config.multi_scale;
    if (config.augment.crop == 0) config.augment.crop = choose_crop(photos, config.size);
    config.augment.crop = std::min(config.augment.crop, std::max(64, (config.size + 31) / 32 * 32));
}

std::vector<std::string> spare_classes(Config& config, ModelInfo& info, const ClassCues& cues) {
    AugmentConfig& augment = config.augment;
    std::vector<std::string> remarks;
    if (cues.handedness && augment.flip > 0) {
        augment.flip = 0;
        remarks.emplace_back("a mirror image changes the class, so crops are not mirrored");
    }
    if (cues.direction && (augment.any_angle || augment.rotation > 10)) {
        augment.any_angle = false;
        augment.rotation = std::min(augment.rotation, 10.0);
        remarks.emplace_back("the classes differ in direction, so crops are not turned");
    }
    if (cues.size) {
        augment.scale = {0.95, 1.05};
        augment.wide_view = augment.close_up = 0;
        info.multi_scale = config.multi_scale = false;
        info.working_size = config.size;
        remarks.emplace_back("the classes differ in size, so crops keep their scale");
    }
    return remarks;
}

void plan_schedule(ScheduleConfig& schedule, const Evidence& evidence) {
    const auto photos = static_cast<double>(evidence.photos);
    const double novelty =
        std::max(position(evidence.skill, 0.8, 0.3), position(evidence.unexplained, 0.7, 0.9));
    const double plenty = position(std::log(std::max(photos, 1.0)), std::log(5), std::log(200));
    if (schedule.learning_rate < 0)
        schedule.learning_rate = between_in_ratio(0.0006, 0.004, std::max(plenty, novelty));
    if (schedule.start_share < 0)
        schedule.start_share = std::lerp(0.33, 0.2, plenty) * position(evidence.skill, 0.3, 0.8);
    if (schedule.frozen_stages < 0) schedule.frozen_stages = 2;
    if (schedule.most_steps < 0) {
        const double crops =
            std::max(200 * photos, between_in_ratio(200 * photos, 1000 * std::pow(photos, 0.83), novelty));
        schedule.most_steps = static_cast<int>(std::clamp(crops / schedule.batch, 50.0, 1e9));
    }
}

}  // namespace circledet
