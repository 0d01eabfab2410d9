#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/plot.hpp"

namespace circledet {

/// Rows of cells; the first row is the header.
using Table = std::vector<std::vector<std::string>>;

/// Aligned in columns, for a terminal.
std::string to_plain_text(const Table& table);

/// A fraction in percent, with one decimal.
std::string percent(double fraction);

struct Picture {
    std::string jpeg;
    std::string caption;
};

/// An HTML page that needs no other file and no network. Everything given to it is text, never markup.
class Page {
public:
    Page(std::string title, std::filesystem::path folder);

    void add_heading(const std::string& text);
    void add_subheading(const std::string& text);
    void add_text(const std::string& text);
    void add_table(const std::string& id, const Table& table);
    /// Also saves each plot in the folder's plots/, as SVG and CSV.
    void add_plots(const std::vector<Plot>& plots);
    void add_gallery(const std::vector<Picture>& pictures);

    void write(const std::string& file_name) const;

private:
    std::string title_;
    std::filesystem::path folder_;
    std::string body_;
};

}  // namespace circledet
