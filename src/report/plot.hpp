#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace circledet {

struct Series {
    std::string name;
    std::vector<std::pair<double, double>> points;
};

/// A line chart whose axes start at zero.
struct Plot {
    std::string name;  ///< The stem of its files.
    std::string title;
    std::string x_label;
    std::string y_label;
    double x_max = 0;  ///< With 0, the axis fits the points. Those beyond it are only in the CSV.
    double y_max = 0;
    std::vector<Series> series;
};

/// An SVG that stands alone or inside a page.
std::string to_svg(const Plot& plot);

/// Every point, as series,x,y.
std::string to_csv(const Plot& plot);

/// Text that stays text in HTML and SVG.
std::string escaped(std::string_view text);

}  // namespace circledet
