#include "train/torch/winograd_tiles.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/torch/winograd_tiles.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace circledet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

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

constexpr int max_lanes = 8;
using Floats = hn::CappedTag<float, max_lanes>;
using Vector = hn::Vec<Floats>;

/// Writes T times a column. It is unrolled, so that T's zeros and ones cost nothing. The column is a pack
/// because ARM's scalable vectors cannot be put in an array.
template <const auto& T, class Write, class... Column>
void multiply(const Write& write, Column... column) {
#pragma GCC unroll 6
    for (std::size_t i = 0; i < T.size(); ++i) {
        Vector sum =
            hn::Set(Floats(), -0.F);  // Adding to -0 changes no value, so the compiler drops that too.
        const auto add = [&](float factor, Vector value) HWY_ATTR {
            if (factor != 0) sum = hn::Add(sum, hn::Mul(hn::Set(Floats(), factor), value));
        };
        std::size_t k = 0;
        (add(T[i][k++], column), ...);
        write(i, sum);
    }
}

/// Sets `out` to T in T' in each channel, or adds that to it. K numbers the columns of T.
template <const auto& T, bool Add, std::size_t... K>
void transform(const Grid<float*, T[0].size()>& in, const Grid<float*, T.size()>& out, int channels,
               std::index_sequence<K...>) {
    const Floats floats;
    HWY_ALIGN Grid<std::array<float, max_lanes>, T.size(), T[0].size()> half{};
    for (std::ptrdiff_t c = 0; c < channels; c += hn::Lanes(floats)) {
        for (std::size_t j = 0; j < in.size(); ++j) {
            multiply<T>([&](std::size_t i, Vector sum)
                            HWY_ATTR { hn::Store(sum, floats, half[i][j].data()); },
                        hn::LoadU(floats, in[K][j] + c)...);
        }
        for (std::size_t i = 0; i < out.size(); ++i) {
            multiply<T>(
                [&](std::size_t j, Vector sum) HWY_ATTR {
                    float* to = out[i][j] + c;
                    hn::StoreU(Add ? hn::Add(sum, hn::LoadU(floats, to)) : sum, floats, to);
                },
                hn::Load(floats, half[i][K].data())...);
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
    for_each_tile<T[0].size()>(image, [&](const auto& patch, const auto& tile) HWY_ATTR {
        transform<T, false>(patch, tile, image.pixels.channels, std::make_index_sequence<T[0].size()>());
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
    for_each_tile<back.size()>(image, [&](const auto& patch, const auto& tile) HWY_ATTR {
        transform<back, overlapping>(tile, patch, pixels.channels, std::make_index_sequence<T.size()>());
    });
}

HWY_FLATTEN void to_tiles(const TiledImage& image) {
    switch (image.operand) {
        case Operand::input: gather<input_transform>(image); break;
        case Operand::kernel: gather<kernel_transform>(image); break;
        case Operand::output: gather<output_transform>(image); break;
    }
}

HWY_FLATTEN void from_tiles(const TiledImage& image) {
    switch (image.operand) {
        case Operand::input: scatter<input_transform>(image); break;
        case Operand::kernel: scatter<kernel_transform>(image); break;
        case Operand::output: scatter<output_transform>(image); break;
    }
}

}  // namespace
}  // namespace circledet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace circledet {

HWY_EXPORT(to_tiles);
void to_tiles(const TiledImage& image) {
    HWY_DYNAMIC_DISPATCH(to_tiles)(image);
}

HWY_EXPORT(from_tiles);
void from_tiles(const TiledImage& image) {
    HWY_DYNAMIC_DISPATCH(from_tiles)(image);
}

}  // namespace circledet

#endif
