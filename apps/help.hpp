#pragma once

#include <algorithm>
#include <string>

#include <CLI/CLI.hpp>

namespace circledet::cli {

/// Lays out --help with what a user types, such as N or cpu|cuda, in place of the parser's types and checks.
class PlainHelp : public CLI::Formatter {
public:
    PlainHelp() { enable_footer_formatting(false); }

    [[nodiscard]] std::string make_option_opts(const CLI::Option* option) const override {
        if (option->get_items_expected_max() == 0 || option->get_positional()) return "";
        const std::string type = option->get_type_name();  // Such as FLOAT:FLOAT in [0 - 1], or TEXT:{a,b}.
        std::string value = type.substr(0, type.find(':'));
        if (value == "FLOAT" || value == "INT" || value == "UINT") value = "N";
        if (const std::size_t open = type.find('{'); open != std::string::npos) {
            value = type.substr(open + 1, type.find('}') - open - 1);
            std::ranges::replace(value, ',', '|');
        }
        return " " + value + (option->get_expected_max() > 1 ? "..." : "");
    }

    [[nodiscard]] std::string make_option_desc(const CLI::Option* option) const override {
        std::string text = option->get_description();
        if (option->get_required()) return text + " (required)";
        if (!option->get_default_str().empty()) text += " (default: " + option->get_default_str() + ")";
        for (const CLI::Option* other : option->get_needs()) text += "; needs " + other->get_name();
        return text;
    }
};

}  // namespace circledet::cli
