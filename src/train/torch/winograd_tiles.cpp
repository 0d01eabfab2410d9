#include "train/torch/winograd_tiles.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "train/torch/wide.hpp"

namespace circledet {
namespace {

template <class T, std::size_t Rows, std::size_t Columns = Rows>
using Grid = std::array<std::array<T, Columns>, Rows>;

// A patch p becomes the tile T p T'. The paper calls these B', G and A.
constexpr Grid<float, 6> input_transform{{{4, 0, -5, 0, 1, 0},
                                          {0, -4, -4, 1, 1, 0},
                                          {0, 4, -4, -1, 1, 0},
                                          {0, -2, -1, 2, 1, 0},
                                          {0, 2, -1, -2, 1, 0},
                                          {0, 4, 0, -5, 0, 1}}};
constexpr Grid<float, 6, 3> kernel_transform{{{1.F / 4, 0, 0},
                                              {-1.F / 6, -1.F / 6, -1.F / 6},
                                              {-1.F / 6, 1.F / 6, -1.F / 6},
                                              {1.F / 24, 1.F / 12, 1.F / 6},
                                              {1.F / 24, -1.F / 12, 1.F / 6},
                                              {0, 0, 1}}};
constexpr Grid<float, 6, 4> output_transform{
    {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}}};

template <std::size_t Rows, std::size_t Columns>
constexpr Grid<float, Columns, Rows> transposed(const Grid<float, Rows, Columns>& matrix) {
    Grid<float, Columns, Rows> result{};
    for (std::size_t i = 0; i < Rows; ++i) {
        for (std::size_t j = 0; j < Columns; ++j) result[j][i] = matrix[i][j];
    }
    return result;
}

constexpr int lanes = 8;
struct Lanes {
    float __attribute__((vector_size(lanes * sizeof(float)))) values;
};

/// Multiplies a column by T. It is unrolled, so that T's zeros and ones cost nothing.
template <const auto& T, class Read, class Write>
void multiply(const Read& read, const Write& write) {
    std::array<Lanes, T[0].size()> column{};
#pragma GCC unroll 6
    for (std::size_t k = 0; k < column.size(); ++k) std::memcpy(&column[k], read(k), sizeof(Lanes));
#pragma GCC unroll 6
    for (std::size_t i = 0; i < T.size(); ++i) {
        Lanes sum{-Lanes{}.values};  // Adding to -0 changes no value, so the compiler drops that too.
#pragma GCC unroll 6
        for (std::size_t k = 0; k < column.size(); ++k) {
            if (T[i][k] != 0) sum.values += T[i][k] * column[k].values;
        }
        write(i, sum);
    }
}

/// Sets `out` to T in T' in each channel, or adds that to it.
template <const auto& T, bool Add>
void transform(const Grid<float*, T[0].size()>& in, const Grid<float*, T.size()>& out, int channels) {
    Grid<Lanes, T.size(), T[0].size()> half{};
    for (int c = 0; c < channels; c += lanes) {
        for (std::size_t j = 0; j < in.size(); ++j) {
            multiply<T>([&](std::size_t k) { return in[k][j] + c; },
                        [&](std::size_t i, const Lanes& sum) { half[i][j] = sum; });
        }
        for (std::size_t i = 0; i < out.size(); ++i) {
            multiply<T>([&](std::size_t k) { return &half[i][k]; },
                        [&](std::size_t j, Lanes& sum) {
                            if constexpr (Add) {
                                Lanes before{};
                                std::memcpy(&before, out[i][j] + c, sizeof(Lanes));
                                sum.values += before.values;
                            }
                            std::memcpy(out[i][j] + c, &sum, sizeof(Lanes));
                        });
        }
    }
}

/// Calls `body(patch, tile)` for each tile. Past the image's edge, a patch points to a spare row of zeros.
template <std::size_t Side, class Body>
void for_each_tile(const TiledImage& image, const Body& body) {
    const Pixels& pixels = image.pixels;
    const int padding = image.operand == Operand::input ? 1 : 0;
    const std::ptrdiff_t channels = pixels.channels;
    auto* const first = static_cast<float*>(pixels.data);
    std::vector<float> outside(channels);
    Grid<float*, Side> patch{};
    Grid<float*, 6> tile{};
    float* next_point = image.tiles;
    for (int top = -padding; top + padding < pixels.height; top += 4) {
        for (int left = -padding; left + padding < pixels.width; left += 4) {
            for (int y = top; auto& row : patch) {
                for (int x = left; float*& pixel : row) {
                    const bool inside = y >= 0 && y < pixels.height && x >= 0 && x < pixels.width;
                    pixel = inside ? first + (y * pixels.width + x) * channels : outside.data();
                    ++x;
                }
                ++y;
            }
            for (auto& row : tile) {
                for (float*& point : row) point = std::exchange(next_point, next_point + channels);
            }
            body(patch, tile);
        }
    }
}

template <const auto& T>
void gather(const TiledImage& image) {
    for_each_tile<T[0].size()>(image, [&](const auto& patch, const auto& tile) {
        transform<T, false>(patch, tile, image.pixels.channels);
    });
}

template <const auto& T>
void scatter(const TiledImage& image) {
    const Pixels& pixels = image.pixels;
    static constexpr auto back = transposed(T);
    constexpr bool overlapping = back.size() > 4;
    if (overlapping)
        std::fill_n(static_cast<float*>(pixels.data),
                    std::ptrdiff_t{pixels.height} * pixels.width * pixels.channels, 0.F);
    for_each_tile<back.size()>(image, [&](const auto& patch, const auto& tile) {
        transform<back, overlapping>(tile, patch, pixels.channels);
    });
}

}  // namespace

CIRCLEDET_WIDE void to_tiles(const TiledImage& image) {
    switch (image.operand) {
        case Operand::input: gather<input_transform>(image); break;
        case Operand::kernel: gather<kernel_transform>(image); break;
        case Operand::output: gather<output_transform>(image); break;
    }
}

CIRCLEDET_WIDE void from_tiles(const TiledImage& image) {
    switch (image.operand) {
        case Operand::input: scatter<input_transform>(image); break;
        case Operand::kernel: scatter<kernel_transform>(image); break;
        case Operand::output: scatter<output_transform>(image); break;
    }
}

}  // namespace circledet
