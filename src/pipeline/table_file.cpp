#include "pipeline/table_file.hpp"

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "base/csv.hpp"
#include "base/files.hpp"

namespace circledet {
namespace {

std::set<std::string> values_in(const fs::path& file, const std::string& column) {
    const CsvTable table = read_csv(file, {{column}});
    std::set<std::string> values;
    for (const CsvTable::Row& row : table.rows) values.insert(table.cell(row, {column}));
    return values;
}

}  // namespace

TableFile::TableFile(fs::path file, std::string_view header)
    : file_(std::move(file)), hidden_(partial_file(file_)) {
    std::string first;
    if (std::getline(std::ifstream(file_), first) && !first.starts_with(header))
        throw Error(file_.string() +
                    ": this file is not from circledet, and would be overwritten; choose another folder");
    stream_.open(hidden_, std::ios::binary);
    write(header);
}

TableFile::~TableFile() {
    std::error_code ignored;
    fs::remove(hidden_, ignored);
}

void TableFile::check() const {
    if (!stream_)
        throw Error(file_.string() + ": cannot write the file: " + std::generic_category().message(errno));
}

void TableFile::write(std::string_view text) {
    stream_ << text;
    check();
}

void TableFile::close() {
    stream_.close();
    check();
}

bool TableFile::lacks_some_of_earlier(const std::string& column) const {
    try {
        return fs::exists(file_) &&
               !std::ranges::includes(values_in(hidden_, column), values_in(file_, column));
    } catch (const Error&) {
        return true;  // What cannot be compared is kept.
    }
}

void TableFile::put_in_place(bool beside) const {
    const fs::path incomplete = fs::path(file_).replace_extension(".incomplete" + file_.extension().string());
    fs::rename(hidden_, beside ? incomplete : file_);
    if (!beside) fs::remove(incomplete);
}

}  // namespace circledet
