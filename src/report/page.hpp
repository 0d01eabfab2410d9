#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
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
    std::string source;  ///< Below the caption, and cut to fit.
};

/// An HTML page that needs no other file and no network. Everything given to it is text, never markup.
class Page {
public:
    Page(std::string title, std::filesystem::path folder);

    /// Links to all headings, also those that are yet to come.
    void add_contents();
    /// What `add_parts` adds can be folded away under the title.
    void add_fold(const std::string& title, bool open, const std::function<void()>& add_parts);
    void add_heading(const std::string& text);
    void add_subheading(const std::string& text);
    void add_text(const std::string& text);
    void add_table(const std::string& id, const Table& table);
    /// Also saves each plot in the folder's plots/, as SVG and CSV.
    void add_plots(const std::vector<Plot>& plots);
    void add_gallery(const std::vector<Picture>& pictures);

    /// A file to save with the page, by its path in the folder.
    void attach(const std::filesystem::path& name, std::string content);

    /// Saves the page and its files, and removes the plots of the page that it replaces. If the disk does not
    /// take them all, the earlier ones stay.
    void write(const std::string& file_name) const;

private:
    std::string title_;
    std::filesystem::path folder_;
    std::string body_;
    std::optional<std::size_t> contents_at_;
    std::vector<std::string> links_;
    std::map<std::filesystem::path, std::string> files_;
};

}  // namespace circledet
