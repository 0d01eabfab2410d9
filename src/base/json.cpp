#include "base/json.hpp"

#include <fmt/format.h>

#include "circledet/error.hpp"

namespace circledet {
namespace {

/// The parser takes any depth, but copying and printing a value recurse.
void check_depth(std::string_view text) {
    int depth = 0;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '"') quoted = !quoted;
        if (quoted) {
            i += c == '\\' ? 1 : 0;
        } else if (c == ']' || c == '}') {
            --depth;
        } else if ((c == '[' || c == '{') && ++depth > max_json_depth) {
            throw Error(fmt::format("the JSON is nested deeper than the limit of {} levels", max_json_depth));
        }
    }
}

}  // namespace

Json parse_json(std::string_view text) {
    check_depth(text);
    try {
        return Json::parse(text);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(fmt::format("not valid JSON:{}", message.substr(message.find(']') + 1, 200)));
    }
}

std::string to_text(const OrderedJson& json, int indent) {
    return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

std::string as_text(const Json& value) {
    if (value.is_null()) return "";
    // Ids are many, and dump() is slow to start.
    if (value.is_number_unsigned()) return fmt::to_string(value.get<std::uint64_t>());
    return value.is_string() ? value.get<std::string>() : value.dump();
}

const Json& member(const Json& object, std::string_view key) {
    static const Json null;
    const auto found = object.find(key);
    return found == object.end() ? null : *found;
}

}  // namespace circledet
