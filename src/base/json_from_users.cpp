// The part of json.hpp that reads text as people save it, and that circledet::detect does without.

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace circledet {

Json read_json(const fs::path& file) {
    const std::string text = read_text(file);
    return about(file, [&] { return parse_json(text); });
}

double as_number(const Json& value, std::string_view what) {
    return value.is_number() ? value.get<double>() : number(as_text(value), what);
}

double number_at(const Json& object, std::string_view key) {
    const auto found = object.find(key);
    if (found == object.end()) throw Error(fmt::format("\"{}\" is missing", key));
    return as_number(*found, key);
}

}  // namespace circledet
