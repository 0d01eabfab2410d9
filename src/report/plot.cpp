#include "report/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/json.hpp"

namespace circledet {
namespace {

constexpr int width = 420;
constexpr int left = 58;
constexpr int right = 404;
constexpr int top = 34;
constexpr int bottom = 264;
constexpr int legend_top = 318;
constexpr int line_height = 18;

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"};

struct Axis {
    double step;
    int ticks;

    [[nodiscard]] double share(double value) const { return value / (step * ticks); }
};

/// At most five round steps that reach `largest`.
Axis axis_to(double largest) {
    if (!(largest > 0)) largest = 1;
    const double power = std::pow(10, std::floor(std::log10(largest / 5)));
    double step = 10 * power;
    for (const double factor : {5, 2, 1})
        step = 5 * factor * power >= largest * (1 - 1e-9) ? factor * power : step;
    return {step, static_cast<int>(std::ceil(largest / step - 1e-9))};
}

/// At most `limit` bytes, cut between characters.
std::string shortened(const std::string& text, std::size_t limit) {
    if (text.size() <= limit) return text;
    std::size_t start = text.size() - limit;
    while (start < text.size() && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U) ++start;
    return "…" + text.substr(start);
}

std::string draw_series(const Series& series, const Axis& x, const Axis& y, std::size_t index) {
    const std::string stroke =
        fmt::format(R"(stroke="{}" stroke-width="2" fill="none"{})", colours.at(index % colours.size()),
                    index >= colours.size() ? R"( stroke-dasharray="5 3")" : "");
    std::string path;
    std::pair<double, double> last{-1, -1};
    for (const auto& [px, py] : series.points) {
        if (y.share(py) > 1.001) continue;
        const std::pair at{left + (right - left) * x.share(px), bottom - (bottom - top) * y.share(py)};
        // Points less than half a pixel apart would only make the file larger.
        if (std::hypot(at.first - last.first, at.second - last.second) < 0.5) continue;
        // The zero-length line gives a lone point its dot.
        path += fmt::format(fmt::runtime(path.empty() ? "M{:.1f} {:.1f}h0" : "L{:.1f} {:.1f}"), at.first,
                            at.second);
        last = at;
    }
    const std::size_t row = legend_top + index * line_height;
    return fmt::format(
        R"(<path d="{}" {} stroke-linecap="round" stroke-linejoin="round"/><path d="M{} {}h20" {}/>)"
        R"(<text x="{}" y="{}">{}</text>)",
        path, stroke, left, row - 4, stroke, left + 26, row, escaped(shortened(series.name, 44)));
}

}  // namespace

std::string escaped(std::string_view text) {
    // A round trip through JSON replaces bytes that are not UTF-8, which would make an SVG unreadable.
    auto sound = parse_json(to_text(std::string(text))).get<std::string>();
    std::ranges::replace_if(sound, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    return absl::StrReplaceAll(sound, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string to_svg(const Plot& plot) {
    double x_max = plot.x_max;
    double y_max = plot.y_max;
    for (const Series& series : plot.series) {
        for (const auto& [px, py] : series.points) {
            if (plot.x_max == 0) x_max = std::max(x_max, px);
            if (plot.y_max == 0) y_max = std::max(y_max, py);
        }
    }
    const Axis x = axis_to(x_max);
    const Axis y = axis_to(y_max);
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" role="img" font-family="sans-serif" font-size="13" fill="#222">)"
        R"(<title>{2}</title><rect width="{0}" height="{1}" fill="#fff"/><text x="{3}" y="20" font-weight="bold">{2}</text>)",
        width, legend_top + plot.series.size() * line_height, escaped(shortened(plot.title, 46)), left);
    for (int i = 0; i <= x.ticks; ++i) {
        svg += fmt::format(
            R"(<path d="M{0} {1}V{2}" stroke="#ddd"/><text x="{0}" y="{3}" text-anchor="middle">{4:g}</text>)",
            left + (right - left) * i / x.ticks, top, bottom, bottom + 16, i * x.step);
    }
    for (int i = 0; i <= y.ticks; ++i) {
        const int at = bottom - (bottom - top) * i / y.ticks;
        svg += fmt::format(
            R"(<path d="M{} {}H{}" stroke="#ddd"/><text x="{}" y="{}" text-anchor="end">{:g}</text>)", left,
            at, right, left - 5, at + 4, i * y.step);
    }
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (left + right) / 2,
                       bottom + 33, escaped(plot.x_label));
    svg +=
        fmt::format(R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                    (top + bottom) / 2, escaped(plot.y_label));
    for (std::size_t i = 0; i < plot.series.size(); ++i) svg += draw_series(plot.series[i], x, y, i);
    return svg + "</svg>\n";
}

std::string to_csv(const Plot& plot) {
    std::string csv = fmt::format("series,{},{}\n", csv_text(plot.x_label), csv_text(plot.y_label));
    for (const Series& series : plot.series) {
        const std::string name = csv_text(series.name);
        for (const auto& [x, y] : series.points) csv += fmt::format("{},{:.6g},{:.6g}\n", name, x, y);
    }
    return csv;
}

}  // namespace circledet
