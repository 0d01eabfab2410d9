#pragma once

#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/geometry.hpp"

namespace circledet {

/// A part of a large image to search, and the objects that it answers for.
struct Tile {
    cv::Rect region;        ///< In image pixels.
    cv::Size size;          ///< The size at which the network sees the region.
    Box core;               ///< Objects centred elsewhere are left to the neighbours.
    Box bounds;             ///< Objects that reach past this are cut by the tile, and left to a coarser one.
    double min_radius = 0;  ///< Smaller objects are left to finer tiles.

    [[nodiscard]] bool answers_for(const Circle& circle) const;
};

bool any_answers_for(const std::vector<Tile>& tiles, const Circle& circle);

/// Covers an image with tiles of `side` input pixels: at full resolution, then at a half, a quarter and so
/// on, so that an object of any size is whole in some tile. The coarser levels add a third to the work.
std::vector<Tile> plan_tiles(cv::Size image, int side);

/// Covers an image whose longer side the network is to see at `size`: with one tile, or with the fewest that
/// keep each pass small. These barely overlap, so each answers also for the objects that it cuts.
std::vector<Tile> split_pass(cv::Size image, int size);

/// A detection, and the longer side in image pixels of the tile that found it.
struct TiledDetection {
    Detection detection;
    int tile_side = 0;
};

/// A tile that shows only part of a large object may take that part for a small one. This drops what lies
/// mostly inside an object too large for its tile, if that one scores at least `confident`.
std::vector<Detection> without_fragments(const std::vector<TiledDetection>& found, double confident);

}  // namespace circledet
