#include "harvest/marker_search.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "harvest/marker_pattern.hpp"

namespace circledet {
namespace {

constexpr double half = marker_cells / 2.0;
constexpr double least_contrast = 12;
constexpr double least_side = 16;  // Pixels. Below it the cells run together.
constexpr int coarsest_side = 800;

/// Interpolated; beyond the image, that of its edge.
double grey_at(const cv::Mat1b& grey, cv::Point2d point) {
    // fmax also takes care of NaN.
    const double x = std::fmin(std::fmax(point.x - 0.5, 0), grey.cols - 1);
    const double y = std::fmin(std::fmax(point.y - 0.5, 0), grey.rows - 1);
    const auto column = static_cast<int>(x);
    const auto row = static_cast<int>(y);
    const auto along = [&](int line) {
        return std::lerp(grey(line, column), grey(line, std::min(column + 1, grey.cols - 1)), x - column);
    };
    return std::lerp(along(row), along(std::min(row + 1, grey.rows - 1)), y - row);
}

/// The dark, convex shapes with four corners, the largest first.
std::vector<std::vector<cv::Point>> dark_quadrangles(const cv::Mat& grey) {
    cv::Mat dark;
    cv::adaptiveThreshold(grey, dark, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY_INV, 21, 5);
    std::vector<std::vector<cv::Point>> outlines;
    cv::findContours(dark, outlines, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
    std::vector<std::vector<cv::Point>> found;
    for (const std::vector<cv::Point>& outline : outlines) {
        if (static_cast<double>(outline.size()) < 3 * least_side) continue;
        std::vector<cv::Point> corners;
        cv::approxPolyDP(outline, corners, 0.03 * static_cast<double>(outline.size()), true);
        if (corners.size() == 4 && cv::isContourConvex(corners) &&
            cv::contourArea(corners) >= least_side * least_side)
            found.push_back(std::move(corners));
    }
    std::ranges::stable_sort(found, std::greater{},
                             [](const auto& corners) { return cv::contourArea(corners); });
    return found;
}

/// By how much the darkest of the white cells is brighter than the brightest of the black ones.
double contrast(const cv::Mat1b& grey, const cv::Matx33d& to_image) {
    double white = 255;
    double black = 0;
    for (int row = 0; row < marker_cells; ++row) {
        for (int column = 0; column < marker_cells; ++column) {
            const double value = grey_at(grey, mapped(to_image, {column + 0.5 - half, row + 0.5 - half}));
            if (is_black_cell(column, row)) {
                black = std::max(black, value);
            } else {
                white = std::min(white, value);
            }
        }
    }
    return white - black;
}

/// If the quadrangle holds the pattern, in any of a square's eight positions. It was found at 1 / `scale`.
std::optional<cv::Matx33d> read_pattern(const cv::Mat1b& grey, const std::vector<cv::Point>& corners,
                                        int scale) {
    const std::vector<cv::Point2f> square{{-half, -half}, {half, -half}, {half, half}, {-half, half}};
    std::vector<cv::Point2f> seen(corners.size());
    std::ranges::transform(corners, seen.begin(),
                           [&](cv::Point2f corner) { return (corner + cv::Point2f(0.5, 0.5)) * scale; });
    cv::Matx33d to_image = cv::getPerspectiveTransform(square, seen);
    const cv::Matx33d turn(0, -1, 0, 1, 0, 0, 0, 0, 1);
    const cv::Matx33d mirror(-1, 0, 0, 0, 1, 0, 0, 0, 1);
    for (int position = 0; position < 8; ++position) {
        if (contrast(grey, to_image) >= least_contrast) return to_image;
        to_image = to_image * (position == 3 ? mirror : turn);
    }
    return std::nullopt;
}

/// A place on a line between a black and a white cell.
struct Edge {
    cv::Point2d at;        ///< In cells.
    cv::Point2d to_white;  ///< A unit step along x or y.
};

std::vector<Edge> pattern_edges() {
    std::vector<Edge> edges;
    for (int row = 0; row < marker_cells; ++row) {
        for (int column = 0; column < marker_cells; ++column) {
            for (const cv::Point step : {cv::Point{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
                if (!is_black_cell(column, row) || is_black_cell(column + step.x, row + step.y)) continue;
                const cv::Point2d middle(column + 0.5 - half + step.x / 2.0, row + 0.5 - half + step.y / 2.0);
                for (const double along : {-0.24, -0.12, 0.0, 0.12, 0.24})
                    edges.push_back({middle + along * cv::Point2d(step.y, step.x), step});
            }
        }
    }
    return edges;
}

/// Where the image turns white near an edge, by the share of white along a line across it. Blur does not move
/// that. It is sought within `reach` pixels.
std::optional<cv::Point2d> find_edge(const cv::Mat1b& grey, const cv::Matx33d& to_image, const Edge& edge,
                                     double reach) {
    const cv::Point2d middle = mapped(to_image, edge.at);
    cv::Point2d across = mapped(to_image, edge.at + 0.45 * edge.to_white) - middle;
    across *= std::min(1.0, reach / cv::norm(across));
    const cv::Rect2d frame(0, 0, grey.cols, grey.rows);
    if (!frame.contains(middle - across) || !frame.contains(middle + across)) return std::nullopt;
    const double black = grey_at(grey, middle - across);
    const double white = grey_at(grey, middle + across);
    if (white - black < least_contrast) return std::nullopt;
    const int samples = 4 * cvCeil(cv::norm(across));
    double sum = 0;
    for (int i = 0; i < samples; ++i) sum += grey_at(grey, middle + across * ((2 * i + 1.0) / samples - 1));
    const double share = (sum / samples - black) / (white - black);
    if (share <= 0 || share >= 1) return std::nullopt;
    return middle + across * (1 - 2 * share);
}

/// One round of least squares on the map from pixels to cells. Edges more than `tolerance` pixels from where
/// they were expected count for less.
std::optional<MarkerView> fit(const cv::Mat1b& grey, const cv::Matx33d& guess, double reach,
                              double tolerance) {
    // Eight entries of the map; then how far black spreads in x and in y, as ink, glare and gamma make it do.
    using Unknowns = cv::Vec<double, 10>;
    const cv::Point2d middle = mapped(guess, {});
    const double unit = cv::norm(mapped(guess, {1, 0}) - middle);
    cv::Matx<double, 10, 10> normal;
    Unknowns right;
    double squares = 0;
    double total = 0;
    const std::vector<Edge> edges = pattern_edges();
    for (const Edge& edge : edges) {
        const std::optional<cv::Point2d> found = find_edge(grey, guess, edge, reach);
        if (!found) continue;
        const auto [x, y] = (*found - middle) / unit;
        const double u = std::abs(edge.to_white.x);
        const double v = std::abs(edge.to_white.y);
        const double line = u * edge.at.x + v * edge.at.y;
        const Unknowns row(u * x, u * y, u, v * x, v * y, v, -line * x, -line * y, edge.to_white.x,
                           edge.to_white.y);
        const double weight = 1 / (1 + std::pow(cv::norm(*found - mapped(guess, edge.at)) / tolerance, 2));
        normal += weight * row * row.t();
        right += weight * line * row;
        squares += weight * line * line;
        total += weight;
    }
    bool solved = false;
    const cv::Matx<double, 10, 10> inverse = normal.inv(cv::DECOMP_CHOLESKY, &solved);
    if (!solved || total < static_cast<double>(edges.size()) / 8) return std::nullopt;
    const Unknowns g = inverse * right;
    const cv::Matx33d to_cells(g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7], 1);
    const cv::Matx33d to_image = cv::Matx33d(unit, 0, middle.x, 0, unit, middle.y, 0, 0, 1) * to_cells.inv();
    const double variance = std::max(squares - g.dot(right), 0.0) / total;
    return MarkerView{to_image * (1 / to_image(2, 2)),
                      inverse.get_minor<2, 2>(6, 6) * (variance / (unit * unit))};
}

std::optional<MarkerView> refine(const cv::Mat1b& grey, const cv::Matx33d& guess, int scale) {
    const double reach = 4 + 4 * scale;
    std::optional<MarkerView> view = MarkerView{guess};
    for (const double tolerance : {reach, 2.0, 1.5}) {
        if (view) view = fit(grey, view->to_image, reach, tolerance);
    }
    return view && contrast(grey, view->to_image) >= least_contrast ? view : std::nullopt;
}

}  // namespace

cv::Point2d mapped(const cv::Matx33d& homography, cv::Point2d point) {
    const cv::Vec3d image = homography * cv::Vec3d(point.x, point.y, 1);
    return {image[0] / image[2], image[1] / image[2]};
}

std::optional<MarkerView> search_marker(const cv::Mat1b& grey) {
    // Foliage has very many outlines, so the small copies are tried first.
    std::vector<cv::Mat> levels{grey};
    while (std::max(levels.back().cols, levels.back().rows) > coarsest_side &&
           std::min(levels.back().cols, levels.back().rows) > 2 * least_side) {
        cv::Mat smaller;
        const cv::Size size = levels.back().size() / 2;
        cv::resize(levels.back()(cv::Rect({}, size * 2)), smaller, size, 0, 0, cv::INTER_AREA);
        levels.push_back(smaller);
    }
    for (int scale = 1 << (levels.size() - 1); !levels.empty(); levels.pop_back(), scale /= 2) {
        for (const std::vector<cv::Point>& corners : dark_quadrangles(levels.back())) {
            const std::optional<cv::Matx33d> guess = read_pattern(grey, corners, scale);
            if (auto view = guess ? refine(grey, *guess, scale) : std::nullopt) return view;
        }
    }
    return std::nullopt;
}

}  // namespace circledet
