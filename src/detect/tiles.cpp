#include "detect/tiles.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numbers>

#include "detect/network_input.hpp"
#include "geometry/tiling.hpp"

namespace circledet {
namespace {

/// A tile along one axis, in image pixels.
struct Span {
    int start;
    int length;
    double core_low;
    double core_high;
    double bound_low;
    double bound_high;
};

constexpr double unbounded = std::numeric_limits<double>::infinity();

std::vector<Span> spans(int length, int tile, int overlap) {
    // Cores overlap a little, or two tiles could each place an object just inside the other's core.
    const double slack = overlap / 8.0;
    const std::vector<int> starts = tile_starts(length, tile, overlap);
    std::vector<Span> result;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        Span span{starts[i], std::min(tile, length), -unbounded, unbounded, -unbounded, unbounded};
        if (i > 0) {
            span.core_low = (starts[i - 1] + starts[i] + tile) / 2.0 - slack;
            span.bound_low = starts[i];
        }
        if (i + 1 < starts.size()) {
            span.core_high = (starts[i] + starts[i + 1] + tile) / 2.0 + slack;
            span.bound_high = starts[i] + tile;
        }
        result.push_back(span);
    }
    return result;
}

}  // namespace

bool Tile::answers_for(const Circle& circle) const {
    const Box square = bounding_square(circle);
    return circle.radius >= min_radius && circle.x >= core.x0 && circle.x <= core.x1 && circle.y >= core.y0 &&
           circle.y <= core.y1 && intersection(square, bounds) == square;
}

bool any_answers_for(const std::vector<Tile>& tiles, const Circle& circle) {
    return std::ranges::any_of(tiles, [&](const Tile& tile) { return tile.answers_for(circle); });
}

std::vector<Tile> plan_tiles(cv::Size image, int side) {
    std::vector<Tile> tiles;
    for (int shrink = 1;; shrink *= 2) {
        // A finer level holds whole every object up to side / 16 of this level's pixels in radius. What
        // is only a few pixels wide here would get a wrong size.
        const double min_radius =
            shrink == 1 ? 0 : shrink * std::max(side / 32.0, std::min(7.0, side / 16.0));
        for (const Span& y : spans(image.height, side * shrink, side * shrink / 4)) {
            for (const Span& x : spans(image.width, side * shrink, side * shrink / 4)) {
                tiles.push_back({.region = {x.start, y.start, x.length, y.length},
                                 .size = {std::max(1, x.length / shrink), std::max(1, y.length / shrink)},
                                 .core = {x.core_low, y.core_low, x.core_high, y.core_high},
                                 .bounds = {x.bound_low, y.bound_low, x.bound_high, y.bound_high},
                                 .min_radius = min_radius});
            }
        }
        // End once an object that fills the image takes at most half a tile.
        if (std::min(image.width, image.height) <= side * shrink / 2) return tiles;
    }
}

std::vector<Tile> split_pass(cv::Size image, int size) {
    // In the network's pixels. A transformer's memory grows with the square of a pass's area.
    constexpr double longest_side = 1024;
    constexpr double largest_whole_area = 1.25 * longest_side * longest_side;
    constexpr double seam = 48;

    const cv::Size whole = scaled_size(image, size);
    const bool split = whole.area() > largest_whole_area;
    const double scale = static_cast<double>(size) / std::max(image.width, image.height);
    const auto along = [&](int length, int seen) {
        const int count = split ? std::max(1, cvCeil((seen - seam) / (longest_side - seam))) : 1;
        const int overlap = cvFloor(seam / scale);
        return spans(length, overlap + (length - overlap + count - 1) / count, overlap);
    };
    const auto seen = [](const Span& span, int length, int whole_seen) {
        return cvRound(static_cast<double>(span.length) * whole_seen / length);
    };
    std::vector<Tile> tiles;
    for (const Span& y : along(image.height, whole.height)) {
        for (const Span& x : along(image.width, whole.width)) {
            tiles.push_back({.region = {x.start, y.start, x.length, y.length},
                             .size = {seen(x, image.width, whole.width), seen(y, image.height, whole.height)},
                             .core = {x.core_low, y.core_low, x.core_high, y.core_high},
                             .bounds = {-unbounded, -unbounded, unbounded, unbounded}});
        }
    }
    return tiles;
}

std::vector<Detection> without_fragments(const std::vector<TiledDetection>& found, double confident) {
    std::vector<Circle> wholes;
    for (const TiledDetection& each : found) {
        if (each.detection.score >= confident) wholes.push_back(each.detection.circle);
    }
    std::ranges::sort(wholes, std::greater{}, &Circle::radius);
    std::vector<Detection> kept;
    for (const auto& [detection, tile_side] : found) {
        const Circle& part = detection.circle;
        const double least = std::max(tile_side / 4.0, 1.4 * part.radius);
        const auto large_end = std::ranges::lower_bound(wholes, least, std::greater{}, &Circle::radius);
        const auto holds_it = [&](const Circle& whole) {
            return intersection_area(whole, part) > std::numbers::pi * part.radius * part.radius / 2;
        };
        if (std::none_of(wholes.begin(), large_end, holds_it)) kept.push_back(detection);
    }
    return kept;
}

}  // namespace circledet
