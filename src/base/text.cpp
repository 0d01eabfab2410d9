#include "base/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <utf8_validity.h>
#include <utf8proc.h>

#include "base/files.hpp"

namespace circledet {

std::string read_text(const fs::path& file) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string text = read_file(file);
    if (!utf8_range::IsStructurallyValid(text) || text.find('\0') != std::string::npos) {
        throw Error(file.string() + ": the file is not UTF-8 text; save it again as UTF-8");
    }
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    return text;
}

std::string trimmed(std::string_view text) {
    return std::string(absl::StripAsciiWhitespace(text));
}

std::string lower_case(std::string_view text) {
    return absl::AsciiStrToLower(text);
}

std::string folded(std::string_view name) {
    if (std::ranges::all_of(name, absl::ascii_isascii)) return lower_case(name);
    const std::string text(name);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> key(
        utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
    return key ? reinterpret_cast<const char*>(key.get()) : lower_case(name);
}

std::string as_utf8(std::string text, char filler) {
    for (std::size_t at = 0;
         (at += utf8_range::SpanStructurallyValid(std::string_view(text).substr(at))) < text.size();)
        text[at] = filler;
    return text;
}

std::vector<std::string> lines_of(std::string_view text) {
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::vector<std::string> lines = absl::StrSplit(text, line_end);
    for (std::string& line : lines) absl::StripAsciiWhitespace(&line);
    return lines;
}

std::vector<std::string> words_of(std::string_view text, std::string_view separators) {
    return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

std::optional<double> to_number(std::string_view text) {
    std::string digits(text);
    std::ranges::replace(digits, ',', '.');
    double value = 0;
    if (!absl::SimpleAtod(digits, &value) || !std::isfinite(value)) return std::nullopt;
    return value;
}

double number(std::string_view text, std::string_view what) {
    if (const auto value = to_number(text)) return *value;
    throw Error(fmt::format("{} must be a number, but is \"{}\"", what, text.substr(0, 40)));
}

bool is_true(std::string_view text) {
    bool value = false;
    return absl::SimpleAtob(absl::StripAsciiWhitespace(text), &value) ? value : to_number(text) == 1;
}

double rounded(double value, int digits) {
    const double scale = std::pow(10.0, digits);
    return std::round(value * scale) / scale + 0.0;  // Adding zero turns -0 into 0.
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace circledet
