#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/named_fields.hpp"
#include "heads/loss_config.hpp"
#include "model/model_info.hpp"

// configs/defaults.json gives each key's default, range and meaning.

namespace circledet {

using Range = std::array<double, 2>;

struct NetworkConfig {
    std::string backbone;
    bool attention = false;
    std::string head;
    std::string targets;
    int stride = 4;
    int anchor_size = 0;

    [[nodiscard]] Encoding encoding() const {
        return {.kind = targets, .stride = stride, .box = head == "box"};
    }
    CIRCLEDET_NAMED_FIELDS(backbone, attention, head, targets, stride, anchor_size)
    bool operator==(const NetworkConfig&) const = default;
};

struct AugmentConfig {
    int crop = 0;
    double near_object = 0;
    double mosaic = 0;
    double wide_view = 0;
    Range wide_scale{1, 1};
    double close_up = 0;
    Range scale{1, 1};
    double rotation = 0;
    bool any_angle = false;
    double translation = 0;
    double flip = 0;
    Range brightness{1, 1};
    Range saturation{1, 1};
    double tint = 0;
    double unripen = 0;
    double grey_world = 0;
    double blur = 0;
    Range blur_sigma{};
    double noise = 0;
    Range noise_sigma{};
    int combine = 0;
    bool spare_classes = false;

    CIRCLEDET_NAMED_FIELDS(crop, near_object, mosaic, wide_view, wide_scale, close_up, scale, rotation,
                           any_angle, translation, flip, brightness, saturation, tint, unripen, grey_world,
                           blur, blur_sigma, noise, noise_sigma, combine, spare_classes)
    bool operator==(const AugmentConfig&) const = default;
};

struct ScheduleConfig {
    double minutes = 0;
    int epochs = 0;
    int most_steps = 0;
    int batch = 0;
    double learning_rate = 0;
    double weight_decay = 0;
    double warmup = 0;
    int warmup_steps = 0;
    std::vector<double> drop_epochs;
    double averaging = 0;
    double start_share = 0;
    double backbone_rate = 0;
    int frozen_stages = 0;
    int validations = 0;
    bool keep_last = false;
    int least_val = 0;
    bool bf16 = false;
    std::string optimiser;

    CIRCLEDET_NAMED_FIELDS(minutes, epochs, most_steps, batch, learning_rate, weight_decay, warmup,
                           warmup_steps, drop_epochs, averaging, start_share, backbone_rate, frozen_stages,
                           validations, keep_last, least_val, bf16, optimiser)
    bool operator==(const ScheduleConfig&) const = default;
};

struct Config {
    NetworkConfig network;
    int size = 0;
    bool multi_scale = false;
    bool keep_framing = false;
    bool colour_vote = false;
    std::int64_t seed = 0;
    LossConfig loss;
    AugmentConfig augment;
    ScheduleConfig schedule;

    CIRCLEDET_NAMED_FIELDS(network, size, multi_scale, keep_framing, colour_vote, seed, loss, augment,
                           schedule)
    bool operator==(const Config&) const = default;
};

/// Reads an installed config by name, or a file. Throws Error for an unknown key or a value out of range.
Config load_config(const std::string& name);

/// Whether a config, which may be none, or a setting says which network to use.
bool names_network(const std::string& name, const std::vector<std::string>& settings);

/// Reads what to_text() wrote in this release or an earlier one. Keys that came later are set to change
/// nothing.
Config parse_config(const std::string& stored);

/// `config` as the release that wrote `stored` would have had it: keys that came later change nothing.
Config without_later_keys(Config config, const std::string& stored);

std::string to_text(const Config& config);

/// Applies settings such as "schedule.batch=8".
Config with_settings(Config config, const std::vector<std::string>& settings);

/// Replaces the budget. The learning rate drops at the same shares of the run as before.
void set_budget(ScheduleConfig& schedule, std::optional<int> epochs, std::optional<double> minutes);

/// The learning rate once the share `done` of the budget is spent, in `steps` steps.
double learning_rate(const ScheduleConfig& schedule, double done, std::int64_t steps);

}  // namespace circledet
