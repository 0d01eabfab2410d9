#include "base/csv.hpp"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

bool needs_apostrophe(std::string_view text) {
    const std::size_t first = text.find_first_not_of('\'');
    return first != std::string_view::npos &&
           std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

/// Splits text into records as RFC 4180 says.
class Records {
public:
    Records(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    [[nodiscard]] bool done() const { return rest_.empty(); }
    [[nodiscard]] bool unclosed() const { return quoted_; }

    CsvTable::Row next() {
        CsvTable::Row row{.line = line_, .cells = {""}};
        while (!rest_.empty()) {
            const char c = rest_.front();
            rest_.remove_prefix(1);
            const bool line_end = c == '\n' || (c == '\r' && !rest_.starts_with('\n'));
            line_ += line_end ? 1 : 0;
            std::string& cell = row.cells.back();
            if (c == '"' && quoted_ && rest_.starts_with('"')) {
                cell += c;
                rest_.remove_prefix(1);
            } else if (c == '"' && (quoted_ || cell.find_first_not_of(' ') == std::string::npos)) {
                quoted_ = !quoted_;
            } else if (!quoted_ && line_end) {
                break;
            } else if (!quoted_ && c == separator_) {
                row.cells.emplace_back();
            } else {
                cell += c;
            }
        }
        for (std::string& cell : row.cells)
            cell = trimmed(cell.starts_with('\'') && needs_apostrophe(cell) ? cell.substr(1) : cell);
        return row;
    }

private:
    std::string_view rest_;
    char separator_;
    bool quoted_ = false;
    std::size_t line_ = 1;
};

std::vector<std::string> as_header(std::vector<std::string> cells) {
    for (std::string& cell : cells) {
        cell = fmt::to_string(
            fmt::join(words_of(lower_case(cell.substr(0, cell.find_first_of("(["))), " _-#"), "_"));
    }
    return cells;
}

std::vector<std::string> units_of(std::vector<std::string> cells) {
    for (std::string& cell : cells) {
        const std::size_t open = std::min(cell.find_first_of("(["), cell.size());
        cell = fmt::to_string(fmt::join(words_of(lower_case(cell.substr(open)), "()[] "), " "));
    }
    return cells;
}

/// The records after the header, which goes into `table`. The separator is the one that makes a header.
std::optional<Records> find_header(std::string_view text, const RequiredColumns& required, CsvTable& table) {
    constexpr int most_title_rows = 30;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (const char separator : {',', ';', '\t', '|'}) {
        Records records(text, separator);
        for (int i = 0; i < most_title_rows && !records.done(); ++i) {
            const std::vector<std::string> cells = records.next().cells;
            table.header = as_header(cells);
            table.units = units_of(cells);
            table.separator = separator;
            if (std::ranges::all_of(required,
                                    [&](const auto& names) { return table.column(names).has_value(); }))
                return records;
        }
    }
    return std::nullopt;
}

}  // namespace

std::string csv_text(std::string_view text) {
    std::string cell = (needs_apostrophe(text) ? "'" : "") + std::string(text);
    if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
    return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

std::optional<std::size_t> CsvTable::column(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
        if (const auto found = std::ranges::find(header, name); found != header.end())
            return found - header.begin();
    }
    return std::nullopt;
}

std::string CsvTable::cell(const Row& row, const std::vector<std::string>& names) const {
    const std::optional<std::size_t> index = column(names);
    return index ? row.cells[*index] : "";
}

bool has_csv_header(std::string_view text, const RequiredColumns& required) {
    CsvTable table;
    return find_header(text, required, table).has_value();
}

CsvTable read_csv(const fs::path& file, const RequiredColumns& required) {
    constexpr std::size_t most_columns = 256;
    const std::string text = read_text(file);
    CsvTable table;
    std::optional<Records> records = find_header(text, required, table);
    if (!records) throw Error(file.string() + ": the table has no header with the columns that are needed");
    while (table.header.back().empty()) table.header.pop_back();
    if (table.header.size() > most_columns)
        throw Error(fmt::format("{}: the table has more than {} columns", file.string(), most_columns));
    while (!records->done()) {
        CsvTable::Row row = records->next();
        if (records->unclosed())
            throw Error(fmt::format("{}: a quote in line {} is never closed", file.string(), row.line));
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (row.cells.empty() || as_header(row.cells) == table.header) continue;
        row.cells.resize(std::max(row.cells.size(), table.header.size()));
        table.rows.push_back(std::move(row));
    }
    return table;
}

}  // namespace circledet
