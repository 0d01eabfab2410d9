#pragma once

#include <cstdint>

#include "train/torch/loops.hpp"

// The transforms of Winograd's F(4 x 4, 3 x 3), on raw memory (Lavin and Gray, 2016). A tile is 6 x 6 points,
// each a row of one value for each channel, and stands for 4 x 4 pixels of the output.

namespace circledet {

inline constexpr int tile_points = 36;

constexpr std::int64_t tiles_across(std::int64_t pixels) {
    return (pixels + 3) / 4;
}

/// Which part of a convolution an image is. A kernel is a 3 x 3 image for each output channel.
enum class Operand : std::uint8_t { input, kernel, output };

/// One fp32 image, and its tiles in rows. The channel count is a multiple of 8.
struct TiledImage {
    Operand operand;
    Pixels pixels;
    float* tiles;
};

/// Writes the tiles.
void to_tiles(const TiledImage& image);

/// Writes the pixels. This is the transpose of to_tiles(), so each is the other's gradient.
void from_tiles(const TiledImage& image);

}  // namespace circledet
