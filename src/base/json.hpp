#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace circledet {

/// For reading: looks keys up in logarithmic time.
using Json = nlohmann::json;
/// For writing: keeps keys in the order given.
using OrderedJson = nlohmann::ordered_json;

inline constexpr int max_json_depth = 64;

/// Throws Error, with the place, for text that is malformed or nested deeper than `max_json_depth`.
Json parse_json(std::string_view text);

Json read_json(const std::filesystem::path& file);

/// On one line unless `indent` is given. Bytes that are not UTF-8, as in some file names, are replaced.
std::string to_text(const OrderedJson& json, int indent = -1);

/// A string as it is, and any other value as JSON.
std::string as_text(const Json& value);

/// A number, also one written as a string. Throws an Error that names `what` for anything else.
double as_number(const Json& value, std::string_view what);

/// The number under `key`. Throws an Error that names the key.
double number_at(const Json& object, std::string_view key);

/// The value under `key`, or null. Iterating over null does nothing.
const Json& member(const Json& object, std::string_view key);

}  // namespace circledet
