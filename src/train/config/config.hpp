#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heads/loss_config.hpp"
#include "model/model_info.hpp"

// docs/training.md describes each key. The defaults are those of configs/nano.json.

namespace circledet {

using Range = std::array<double, 2>;

struct NetworkConfig {
    std::string backbone;
    bool attention = false;
    std::string head;
    std::string targets;

    [[nodiscard]] Encoding encoding() const { return {.relative = targets == "dense", .box = head == "box"}; }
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
};

struct ScheduleConfig {
    double minutes = 0;
    int epochs = 0;
    int batch = 0;
    double learning_rate = 0;
    double weight_decay = 0;
    double warmup = 0;
    std::vector<double> drop_epochs;
    double averaging = 0;
    double backbone_rate = 0;
    int frozen_stages = 0;
    bool keep_last = false;
    bool bf16 = false;
};

struct Config {
    NetworkConfig network;
    int size = 0;
    std::int64_t seed = 0;
    LossConfig loss;
    AugmentConfig augment;
    ScheduleConfig schedule;
};

/// Reads an installed config by name, or a file. Throws Error for an unknown key or a value out of range.
Config load_config(const std::string& name);

/// Whether a config, which may be none, or a setting says which network to use.
bool names_network(const std::string& name, const std::vector<std::string>& settings);

/// Reads the text that to_text() wrote. Keys that it lacks take their defaults.
Config parse_config(const std::string& text);

std::string to_text(const Config& config);

/// Applies settings such as "schedule.batch=8".
Config with_settings(const Config& config, const std::vector<std::string>& settings);

/// Replaces the budget. The learning rate drops at the same shares of the run as before.
void set_budget(ScheduleConfig& schedule, std::optional<int> epochs, std::optional<double> minutes);

/// The learning rate once the share `done` of the budget is spent.
double learning_rate(const ScheduleConfig& schedule, double done);

}  // namespace circledet
