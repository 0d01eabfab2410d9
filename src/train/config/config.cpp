#include "train/config/config.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "detect/installed_files.hpp"
#include "heads/head.hpp"
#include "train/config/keys.hpp"

namespace circledet {

namespace {

constexpr int max_bases = 8;

/// The rules that a key's range cannot state.
Config checked(Config config) {
    const auto require = [](bool holds, const char* rule) {
        if (!holds) throw Error(rule);
    };
    make_head(config.network.encoding(), 1);  // Refuses an unknown kind.
    require(config.augment.crop % 32 == 0, "augment.crop must be a multiple of 32");
    require(config.schedule.minutes > 0 || config.schedule.epochs > 0,
            "schedule.minutes or schedule.epochs must be above 0");
    require(config.schedule.drop_epochs.empty() || config.schedule.epochs > 0,
            "schedule.drop_epochs needs schedule.epochs");
    return config;
}

/// The installed config of this name, or else the file that it names from `folder`.
fs::path config_file(const std::string& name, const fs::path& folder) {
    std::vector<std::string> names;
    for (const fs::path& file : list_files(installed_files() / "configs")) {
        if (file.filename() == "defaults.json") continue;
        if (file.stem() == name) return file;
        names.push_back(file.stem().string());
    }
    if (fs::is_regular_file(folder / name)) return folder / name;
    throw Error(fmt::format("\"{}\" is neither a config file nor one of {}", name, fmt::join(names, ", ")));
}

struct Resolved {
    Config config;
    bool names_network = false;
};

Resolved resolve(const std::string& name, const fs::path& folder = {}, int depth = 0) {
    const fs::path file = config_file(name, folder);
    if (depth > max_bases) throw Error("configs name each other as their base");
    Json changes = read_json(file);
    return about(file, [&] {
        Resolved base{default_config()};
        if (changes.contains("base")) {
            base = resolve(as_text(changes["base"]), file.parent_path(), depth + 1);
            changes.erase("base");
        }
        apply_changes(base.config, changes);
        return Resolved{checked(base.config), base.names_network || changes.contains("network")};
    });
}

}  // namespace

Config load_config(const std::string& name) {
    return resolve(name).config;
}

bool names_network(const std::string& name, const std::vector<std::string>& settings) {
    return (!name.empty() && resolve(name).names_network) ||
           std::ranges::any_of(settings, [](const std::string& each) { return each.starts_with("network"); });
}

Config parse_config(const std::string& stored) {
    Config config = without_later_keys(default_config(), stored);
    apply_changes(config, parse_json(stored));
    return checked(config);
}

Config without_later_keys(Config config, const std::string& stored) {
    undo_later_keys(config, parse_json(stored));
    return config;
}

std::string to_text(const Config& config) {
    return to_text(all_keys(config), 2) + "\n";
}

Config with_settings(Config config, const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos)
            throw Error("a setting must be KEY=VALUE, but is \"" + setting + "\"");
        const std::string text = setting.substr(equals + 1);
        Json change = Json::accept(text) ? parse_json(text) : Json(text);
        const std::vector<std::string> keys = words_of(setting.substr(0, equals), ".");
        for (std::size_t i = keys.size(); i-- > 0;) change = Json::object({{keys[i], change}});
        apply_changes(config, change);
    }
    return checked(std::move(config));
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

double learning_rate(const ScheduleConfig& schedule, double done, std::int64_t steps) {
    const double risen = std::min(done < schedule.warmup ? done / schedule.warmup : 1,
                                  steps < schedule.warmup_steps ? ratio(steps, schedule.warmup_steps) : 1);
    const double warm = risen < 1 ? 0.05 + 0.95 * risen : 1;
    if (schedule.drop_epochs.empty()) {
        return schedule.learning_rate * warm * (1 + std::cos(std::numbers::pi * std::min(done, 1.0))) / 2;
    }
    const auto drops = std::ranges::count_if(schedule.drop_epochs,
                                             [&](double epoch) { return done >= epoch / schedule.epochs; });
    return schedule.learning_rate * warm * std::pow(0.1, drops);
}

}  // namespace circledet
