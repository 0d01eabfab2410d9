#include "report/page.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "circledet/version.hpp"
#include "report/web_files.hpp"

namespace circledet {
namespace {

constexpr std::string_view plot_mark = R"(<figure id="plot-)";

/// The files of the plots that a saved page shows. Whatever else lies beside them is the user's.
std::vector<fs::path> plots_of(const fs::path& page) {
    const std::string html = fs::is_regular_file(page) ? read_file(page) : "";
    std::vector<fs::path> files;
    for (std::size_t at = html.find(plot_mark); at != std::string::npos; at = html.find(plot_mark, at)) {
        at += plot_mark.size();
        const std::string name = html.substr(at, html.find_first_of("\"/", at) - at);
        for (const char* extension : {".svg", ".csv"}) files.emplace_back("plots/" + name + extension);
    }
    return files;
}

}  // namespace

std::string to_plain_text(const Table& table) {
    std::vector<std::size_t> widths;
    for (const auto& row : table) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const auto& row : table) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            text += i == 0 ? fmt::format("{:<{}}", row[i], widths[i])
                           : fmt::format("  {:>{}}", row[i], widths[i]);
        }
        text += '\n';
    }
    return text;
}

std::string percent(double fraction) {
    return fmt::format("{:.1f}", 100 * fraction);
}

Page::Page(std::string title, fs::path folder) : title_(std::move(title)), folder_(std::move(folder)) {}

void Page::add_contents() {
    contents_at_ = body_.size();
}

void Page::add_fold(const std::string& title, bool open, const std::function<void()>& add_parts) {
    body_ += fmt::format("<details{}><summary>{}</summary>\n", open ? " open" : "", escaped(title));
    add_parts();
    body_ += "</details>\n";
}

void Page::add_heading(const std::string& text) {
    const std::size_t number = links_.size() + 1;
    links_.push_back(fmt::format(R"(<a href="#part-{}">{}</a>)", number, escaped(text)));
    body_ += fmt::format("<h2 id=\"part-{}\">{}</h2>\n", number, escaped(text));
}

void Page::add_subheading(const std::string& text) {
    body_ += "<h3>" + escaped(text) + "</h3>\n";
}

void Page::add_text(const std::string& text) {
    body_ += "<p>" + escaped(text) + "</p>\n";
}

void Page::add_table(const std::string& id, const Table& table) {
    body_ += fmt::format(R"(<div class="table"><table id="{}">)", escaped(id));
    for (const auto& row : table) {
        body_ += "<tr>";
        for (const std::string& cell : row)
            body_ += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escaped(cell));
        body_ += "</tr>\n";
    }
    body_ += "</table></div>\n";
}

void Page::add_plots(const std::vector<Plot>& plots) {
    body_ += R"(<div class="plots">)";
    for (const Plot& plot : plots) {
        const std::string svg = to_svg(plot);
        attach("plots/" + plot.name + ".svg", svg);
        attach("plots/" + plot.name + ".csv", to_csv(plot));
        body_ += fmt::format(R"({}{}">{}</figure>)", plot_mark, escaped(plot.name), svg);
    }
    body_ += "</div>\n";
}

void Page::add_gallery(const std::vector<Picture>& pictures) {
    body_ += R"(<div class="gallery">)";
    for (const auto& [jpeg, caption, source] : pictures) {
        body_ += fmt::format(
            R"(<figure><img alt="{1}" src="data:image/jpeg;base64,{0}"><figcaption><strong>{1}</strong>)"
            R"(<span class="name" title="{2}"><span>{2}</span></span></figcaption></figure>)",
            absl::Base64Escape(jpeg), escaped(caption), escaped(source));
    }
    body_ += "</div>\n";
}

void Page::attach(const fs::path& name, std::string content) {
    files_[name] = std::move(content);
}

void Page::write(const std::string& file_name) const {
    std::map<fs::path, std::string> files = files_;
    std::string body = body_;
    if (contents_at_) body.insert(*contents_at_, fmt::format("<nav>{}</nav>\n", fmt::join(links_, " ")));
    files[file_name] = fmt::format(
        "<!doctype html>\n"
        R"(<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">)"
        "<title>{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1>\n{2}<footer>circledet "
        "{3}</footer></body></html>\n",
        escaped(title_), page_css, body, version);
    const std::vector<fs::path> earlier = plots_of(folder_ / file_name);
    std::error_code ignored;
    try {
        for (const auto& [name, content] : files)
            about(folder_ / name, [&] { write_file(partial_file(folder_ / name), content); });
    } catch (const Error&) {
        for (const auto& [name, content] : files) fs::remove(partial_file(folder_ / name), ignored);
        throw;
    }
    for (const fs::path& name : earlier) fs::remove(folder_ / name, ignored);
    for (const auto& [name, content] : files) fs::rename(partial_file(folder_ / name), folder_ / name);
}

}  // namespace circledet
