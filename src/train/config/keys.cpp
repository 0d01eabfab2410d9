#include "train/config/keys.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "circledet/error.hpp"
#include "detect/installed_files.hpp"

namespace circledet {
namespace {

template <class T>
concept Group = requires { T::field_names; };

template <Group T>
std::vector<std::string> names_in() {
    return words_of(T::field_names, ", ");
}

/// Calls `visit(key, field)` for each field below a group, with its dotted name.
template <Group T, class Visit>
void for_each_key(T& group, const Visit& visit, const std::string& prefix = "") {
    const std::vector<std::string> names = names_in<T>();
    auto name = names.begin();
    const auto enter = [&]<class Field>(Field& field) {
        if constexpr (Group<Field>) {
            for_each_key(field, visit, prefix + *name++ + ".");
        } else {
            visit(prefix + *name++, field);
        }
    };
    std::apply([&](auto&... fields) { (enter(fields), ...); }, group.fields());
}

const Json& statement_of(const std::string& key) {
    static const Json statements = read_json(installed_files() / "configs" / "defaults.json");
    if (!statements.contains(key)) throw Error("configs/defaults.json lacks the key " + key);
    return statements[key];
}

Json::json_pointer place_of(const std::string& key) {
    return Json::json_pointer(fmt::format("/{}", fmt::join(words_of(key, "."), "/")));
}

/// What `value` should have been for a field of this type; empty if it fits.
template <class Field>
std::string expected_type(const Json& value) {
    const bool numbers = value.is_array() && std::ranges::all_of(value, &Json::is_number);
    if constexpr (Group<Field>) {
        return value.is_object() ? "" : "a JSON object";
    } else if constexpr (std::same_as<Field, bool>) {
        return value.is_boolean() ? "" : "true or false";
    } else if constexpr (std::integral<Field>) {
        return value.is_number_integer() && std::abs(value.get<double>()) < 2e9 ? "" : "a whole number";
    } else if constexpr (std::same_as<Field, double>) {
        return value.is_number() ? "" : "a number";
    } else if constexpr (std::same_as<Field, Range>) {
        return numbers && value.size() == 2 && value[0] <= value[1] ? "" : "a range, as [low, high]";
    } else if constexpr (std::same_as<Field, std::vector<double>>) {
        return numbers ? "" : "a list of numbers";
    } else {
        static_assert(std::same_as<Field, std::string>);
        return value.is_string() ? "" : "text";
    }
}

/// The same for the range or the choices of a key.
std::string expected_value(const Json& value, const Json& statement) {
    const Json& choices = member(statement, "choices");
    if (!choices.is_null() && std::ranges::count(choices, value) == 0)
        return fmt::format("{}", fmt::join(choices.get<std::vector<std::string>>(), " or "));
    const Json& range = member(statement, "range");
    const Json& exception = member(statement, "or");
    const auto within = [&](const Json& each) { return each >= range[0] && each <= range[1]; };
    if (range.is_null() || value == exception || std::ranges::all_of(value, within)) return "";
    return fmt::format("{}from {} to {}", exception.is_null() ? "" : exception.dump() + " or ",
                       range[0].dump(), range[1].dump());
}

template <class Field>
void assign(Field& field, const Json& value, const std::string& key);

template <Group T>
void assign_member(T& group, const std::string& name, const Json& value, const std::string& prefix) {
    const std::vector<std::string> names = names_in<T>();
    if (std::ranges::find(names, name) == names.end()) {
        throw Error(
            fmt::format("unknown key \"{}{}\"; the keys there are {}", prefix, name, fmt::join(names, ", ")));
    }
    auto next = names.begin();
    std::apply(
        [&](auto&... fields) { ((*next++ == name ? assign(fields, value, prefix + name) : void()), ...); },
        group.fields());
}

template <class Field>
void assign(Field& field, const Json& value, const std::string& key) {
    const auto require = [&](const std::string& expected) {
        if (!expected.empty())
            throw Error(fmt::format("{} must be {}, but is {}", key, expected, to_text(value)));
    };
    require(expected_type<Field>(value));
    if constexpr (Group<Field>) {
        for (const auto& item : value.items()) assign_member(field, item.key(), item.value(), key + ".");
    } else {
        require(expected_value(value, statement_of(key)));
        value.get_to(field);
    }
}

}  // namespace

Config default_config() {
    Config config;
    for_each_key(config, [](const std::string& key, auto& field) {
        assign(field, statement_of(key).at("default"), key);
    });
    return config;
}

void apply_changes(Config& config, const Json& changes) {
    if (!changes.is_object()) throw Error("a config must be a JSON object");
    for (const auto& item : changes.items()) assign_member(config, item.key(), item.value(), "");
    // Naming a number of epochs makes that the budget.
    const Json& schedule = member(changes, "schedule");
    if (schedule.contains("epochs") && !schedule.contains("minutes")) config.schedule.minutes = 0;
}

void undo_later_keys(Config& config, const Json& stored) {
    for_each_key(config, [&](const std::string& key, auto& field) {
        const Json& before = member(statement_of(key), "before");
        if (!before.is_null() && !stored.contains(place_of(key))) assign(field, before, key);
    });
}

OrderedJson all_keys(Config config) {
    OrderedJson json;
    for_each_key(config, [&](const std::string& key, const auto& field) { json[place_of(key)] = field; });
    return json;
}

}  // namespace circledet
