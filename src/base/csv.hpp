#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace circledet {

/// Text as a CSV cell. One that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_text(std::string_view text);

/// A table as a spreadsheet saves it: with commas, semicolons or tabs, and perhaps titles and empty rows.
struct CsvTable {
    struct Row {
        std::size_t line = 0;
        std::vector<std::string> cells;  ///< Trimmed, and at least as many as the header has.
    };

    std::vector<std::string> header;  ///< In lower case, without units in brackets, and with _ for spaces.
    std::vector<std::string> units;   ///< What each column's name has in brackets, in lower case.
    char separator = ',';
    std::vector<Row> rows;

    /// The index of the column with one of these names.
    [[nodiscard]] std::optional<std::size_t> column(const std::vector<std::string>& names) const;
    /// A row's cell in that column; empty if there is no such column.
    [[nodiscard]] std::string cell(const Row& row, const std::vector<std::string>& names) const;
};

/// The columns that a header must have, each by any of its names.
using RequiredColumns = std::vector<std::vector<std::string>>;

/// Whether one of the first lines of `text` is such a header.
bool has_csv_header(std::string_view text, const RequiredColumns& required);

/// Reads the rows below that header. Throws Error if there is none, or a quote is never closed.
CsvTable read_csv(const std::filesystem::path& file, const RequiredColumns& required);

}  // namespace circledet
