#pragma once

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {

inline pugi::xml_document read_xml(const std::filesystem::path& file) {
    const std::string text = read_text(file);
    pugi::xml_document document;
    const pugi::xml_parse_result result = document.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
    if (!result) {
        const auto line = std::ranges::count(std::string_view(text).substr(0, result.offset), '\n') + 1;
        throw Error(
            fmt::format("{}: not valid XML, at line {}: {}", file.string(), line, result.description()));
    }
    return document;
}

inline void write_xml(const pugi::xml_document& document, const std::filesystem::path& file) {
    std::ostringstream text;
    document.save(text, "  ");
    write_file(file, text.str());
}

/// Appends <name>text</name>.
inline pugi::xml_node append_text(pugi::xml_node parent, const char* name, const std::string& text) {
    const pugi::xml_node child = parent.append_child(name);
    child.text().set(text.c_str());
    return child;
}

/// A coordinate to a thousandth of a pixel, whatever the locale.
inline std::string coordinate(double value) {
    return fmt::to_string(rounded(value, 3));
}

}  // namespace circledet
