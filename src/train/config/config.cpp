#include "train/config/config.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "detect/installed_files.hpp"

namespace circledet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkConfig, backbone, attention, head, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LossConfig, min_diameter, sigma, core, size_emphasis, reframed_background,
                                   focal_alpha, focal_beta, offset_weight, size_weight, class_weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AugmentConfig, crop, near_object, mosaic, wide_view, wide_scale, close_up,
                                   scale, rotation, any_angle, translation, flip, brightness, saturation,
                                   tint, unripen, grey_world, blur, blur_sigma, noise, noise_sigma, combine)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScheduleConfig, minutes, epochs, batch, learning_rate, weight_decay,
                                   warmup, drop_epochs, averaging, backbone_rate, frozen_stages, keep_last,
                                   bf16)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Config, network, size, seed, loss, augment, schedule)

namespace {

fs::path configs_folder() {
    return installed_files() / "configs";
}

/// The defaults, with each value in the type that its key takes.
Json defaults() {
    return read_json(configs_folder() / "nano.json").get<Config>();
}

/// What `value` should have been to replace `old`; empty if it fits.
std::string expected_kind(const Json& old, const Json& value, const std::string& key) {
    if (old.is_number_integer())
        return value.is_number_integer() && std::abs(value.get<double>()) < 2e9 ? "" : "a whole number";
    if (old.is_number()) return value.is_number() ? "" : "a number";
    if (!old.is_array()) return value.type() == old.type() ? "" : fmt::format("a JSON {}", old.type_name());
    const bool numbers = value.is_array() && std::ranges::all_of(value, &Json::is_number);
    if (key == "drop_epochs") return numbers ? "" : "a list of numbers";
    return numbers && value.size() == 2 && value[0] <= value[1] ? "" : "a range, as [low, high]";
}

void apply_changes(Json& config, const Json& changes, const std::string& prefix) {
    if (!changes.is_object()) throw Error("a config must be a JSON object");
    for (const auto& [key, value] : changes.items()) {
        if (!config.contains(key)) {
            std::vector<std::string> known;
            for (const auto& item : config.items()) known.push_back(item.key());
            throw Error(fmt::format("unknown key \"{}{}\"; the keys there are {}", prefix, key,
                                    fmt::join(known, ", ")));
        }
        if (const std::string kind = expected_kind(config[key], value, key); !kind.empty()) {
            throw Error(fmt::format("{}{} must be {}, but is {}", prefix, key, kind, value.dump()));
        }
        if (value.is_object()) {
            apply_changes(config[key], value, prefix + key + ".");
        } else {
            config[key] = config[key].is_number_float() ? Json(value.get<double>()) : value;
        }
    }
    // Naming a number of epochs makes that the budget.
    if (changes.contains("epochs") && !changes.contains("minutes")) config["minutes"] = 0.0;
}

void check_ranges(const Json& config) {
    const auto within = [&](const std::string& group, std::initializer_list<const char*> keys, double low,
                            double high) {
        for (const char* key : keys) {
            const Json& value = (group.empty() ? config : config.at(group)).at(key);
            if (std::ranges::all_of(value, [&](const Json& each) { return each >= low && each <= high; }))
                continue;
            throw Error(fmt::format("{}{}{} must be from {} to {}, but is {}", group,
                                    group.empty() ? "" : ".", key, low, high, value.dump()));
        }
    };
    if (config.at("size") != 0) within("", {"size"}, min_working_size, max_working_size);
    within("loss", {"sigma", "core", "reframed_background"}, 0.01, 1);
    within("loss", {"size_emphasis"}, 0, 2);
    within("loss", {"focal_alpha", "focal_beta"}, 1, 10);
    within("loss", {"offset_weight", "size_weight", "class_weight", "min_diameter"}, 0, 100);
    if (config.at("augment").at("crop") != 0) within("augment", {"crop"}, 64, 2048);
    within("augment",
           {"near_object", "mosaic", "wide_view", "close_up", "translation", "flip", "tint", "unripen",
            "grey_world", "blur", "noise", "noise_sigma"},
           0, 1);
    within("augment", {"scale", "wide_scale", "blur_sigma"}, 0.05, 20);
    within("augment", {"brightness", "saturation", "combine"}, 0, 6);
    within("augment", {"rotation"}, 0, 180);
    within("schedule", {"minutes", "epochs", "drop_epochs"}, 0, 1e6);
    within("schedule", {"batch"}, 1, 4096);
    within("schedule", {"learning_rate"}, 1e-12, 1e6);
    within("schedule", {"weight_decay", "warmup", "averaging", "backbone_rate"}, 0, 1);
    within("schedule", {"frozen_stages"}, 0, 5);
}

Config checked(const Json& json) {
    check_ranges(json);
    auto config = json.get<Config>();
    const auto require = [](bool holds, const char* rule) {
        if (!holds) throw Error(rule);
    };
    require(config.network.head == "radius" || config.network.head == "box",
            "network.head must be radius or box");
    require(config.network.targets == "dense" || config.network.targets == "paper",
            "network.targets must be dense or paper");
    require(config.augment.crop % 32 == 0, "augment.crop must be a multiple of 32");
    require(config.schedule.minutes > 0 || config.schedule.epochs > 0,
            "schedule.minutes or schedule.epochs must be above 0");
    require(config.schedule.drop_epochs.empty() || config.schedule.epochs > 0,
            "schedule.drop_epochs needs schedule.epochs");
    return config;
}

Json resolve(const std::string& name, const fs::path& folder, int depth, bool& names_network) {
    fs::path file = configs_folder() / (name + ".json");
    if (name.find_first_of("./") != std::string::npos || !fs::exists(file)) file = folder / name;
    if (!fs::is_regular_file(file)) {
        std::vector<std::string> names;
        for (const fs::path& each : list_folder(configs_folder())) names.push_back(each.stem().string());
        throw Error(
            fmt::format("\"{}\" is neither a config file nor one of {}", name, fmt::join(names, ", ")));
    }
    if (depth > 8) throw Error("configs name each other as their base");
    Json changes = read_json(file);
    names_network = names_network || changes.contains("network");
    return about(file, [&] {
        Json config = defaults();
        if (changes.contains("base")) {
            config = resolve(as_text(changes["base"]), file.parent_path(), depth + 1, names_network);
            changes.erase("base");
        }
        apply_changes(config, changes, "");
        checked(config);
        return config;
    });
}

}  // namespace

Config load_config(const std::string& name) {
    bool unused = false;
    return resolve(name, {}, 0, unused);
}

bool names_network(const std::string& name, const std::vector<std::string>& settings) {
    bool named = std::ranges::any_of(
        settings, [](const std::string& setting) { return setting.starts_with("network"); });
    if (!name.empty()) resolve(name, {}, 0, named);
    return named;
}

Config parse_config(const std::string& text) {
    Json config = defaults();
    apply_changes(config, parse_json(text), "");
    return checked(config);
}

std::string to_text(const Config& config) {
    return to_text(OrderedJson(config), 2) + "\n";
}

Config with_settings(const Config& config, const std::vector<std::string>& settings) {
    Json json = config;
    for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos)
            throw Error("a setting must be KEY=VALUE, but is \"" + setting + "\"");
        const std::string text = setting.substr(equals + 1);
        Json change = Json::accept(text) ? parse_json(text) : Json(text);
        const std::vector<std::string> keys = words_of(setting.substr(0, equals), ".");
        for (std::size_t i = keys.size(); i-- > 0;) change = Json::object({{keys[i], change}});
        apply_changes(json, change, "");
    }
    return checked(json);
}

void set_budget(ScheduleConfig& schedule, std::optional<int> epochs, std::optional<double> minutes) {
    if (epochs && minutes) throw Error("give the budget in epochs or in minutes, not both");
    if (epochs.value_or(1) < 1 || !(minutes.value_or(1) > 0)) throw Error("the budget must be above 0");
    if (minutes) schedule.minutes = *minutes;
    if (!epochs) return;
    for (double& drop : schedule.drop_epochs) drop *= static_cast<double>(*epochs) / schedule.epochs;
    schedule.epochs = *epochs;
    schedule.minutes = 0;
}

double learning_rate(const ScheduleConfig& schedule, double done) {
    const double warm = done < schedule.warmup ? 0.05 + 0.95 * done / schedule.warmup : 1;
    if (schedule.drop_epochs.empty()) {
        return schedule.learning_rate * warm * (1 + std::cos(std::numbers::pi * std::min(done, 1.0))) / 2;
    }
    const auto drops = std::ranges::count_if(schedule.drop_epochs,
                                             [&](double epoch) { return done >= epoch / schedule.epochs; });
    return schedule.learning_rate * warm * std::pow(0.1, drops);
}

}  // namespace circledet
