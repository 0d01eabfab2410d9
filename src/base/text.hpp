#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace circledet {

/// A UTF-8 text file without its byte-order mark. Throws Error for text in another encoding.
std::string read_text(const std::filesystem::path& file);

/// Without white space at either end.
std::string trimmed(std::string_view text);

std::string lower_case(std::string_view text);

/// A key under which names are equal if they differ only in letter case, or in how Unicode spells them.
std::string folded(std::string_view name);

/// With `filler` in place of each byte that is not UTF-8.
std::string as_utf8(std::string text, char filler);

/// The lines of a text, trimmed. Empty ones stay, so that an index gives the line number.
std::vector<std::string> lines_of(std::string_view text);

/// The pieces between any of the `separators`, empty ones aside.
std::vector<std::string> words_of(std::string_view text, std::string_view separators = " \t");

/// A finite number with a decimal point or a decimal comma, whatever the locale.
std::optional<double> to_number(std::string_view text);

/// The same, but throws an Error that names `what` and the text.
double number(std::string_view text, std::string_view what);

/// Whether an attribute's value means yes: 1, 1.0, true or yes, in any case.
bool is_true(std::string_view text);

/// Rounded to `digits` decimals, so that it prints short.
double rounded(double value, int digits);

/// "1 photo" or "2 photos".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace circledet
