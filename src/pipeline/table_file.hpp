#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace circledet {

/// A CSV file, or a page of rows, that grows under a hidden name, and is removed unless it is put in place.
class TableFile {
public:
    /// Throws Error rather than later overwrite a file that does not begin with `header`.
    TableFile(std::filesystem::path file, std::string_view header);
    TableFile(const TableFile&) = delete;
    TableFile& operator=(const TableFile&) = delete;
    ~TableFile();

    /// These throw Error if the disk does not take it.
    void write(std::string_view text);
    void close();

    /// After close(): whether an earlier table of this name has a value in `column` that this one lacks.
    [[nodiscard]] bool lacks_some_of_earlier(const std::string& column) const;

    /// After close(). `beside` leaves the earlier table, and takes a name such as NAME.incomplete.csv.
    void put_in_place(bool beside) const;

private:
    void check() const;

    std::filesystem::path file_;
    std::filesystem::path hidden_;
    std::ofstream stream_;
};

}  // namespace circledet
