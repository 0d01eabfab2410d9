#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// The inner loops of the native engine. They see only pointers and counts: docs/engine.md has the layout.

namespace circledet::native {

/// Kernels compute rows in runs of this many pixels, so they read and write up to a whole run.
inline constexpr int pixel_run = 4;
/// Maps hold a multiple of this many channels.
inline constexpr int channel_group = 16;

/// Products are taken four bytes, a quad, at a time. CPUs without a dot product sum them in 16 bits over a
/// group of quads: the first halves of the quads in one sum, and the second halves in another. Neither sum
/// overflows if its positive weights add up to no more than this, and its negative ones likewise.
inline constexpr int most_weight_in_sum = 128;
inline constexpr int quads_in_map_group = channel_group / 4;
inline constexpr int quads_in_image_group = 3;
inline constexpr int quads_in_depthwise_group = 1;

/// Rows of a map. A row is a run of planes, and a plane holds Kernels::lanes channels of each pixel.
template <class Byte>
struct Rows {
    Byte* data = nullptr;
    std::ptrdiff_t row_pitch = 0;
    std::ptrdiff_t plane_pitch = 0;
};

/// One layer over some rows. In each channel,
///     sum = bias + the sum of input * weight
///     sum = max(sum, floor) + residual * residual_weight, if there is a residual
///     output = round((sum >> shift) * multiplier / 32768)
/// where the shifted sum is cut to 16 bits, halves round up, and the output is cut to 0..255.
struct Job {
    Rows<const std::uint8_t> input;  ///< From the top left of the first output's window.
    Rows<std::uint8_t> output;
    int rows = 0;
    int width = 0;
    int channels = 0;
    int kernel = 1;
    int stride = 1;

    /// Of a dense convolution: where each group of quads starts, from the top left of a window.
    std::span<const std::ptrdiff_t> groups;
    const std::int8_t* weights = nullptr;  ///< By plane, quad, channel and byte.
    const std::int32_t* bias = nullptr;
    const std::int32_t* shift = nullptr;
    const std::int32_t* multiplier = nullptr;

    Rows<const std::uint8_t> residual;  ///< From the row under the first output.
    int residual_shift = 0;             ///< 1 if the residual has half the width and height.
    int residual_phase = 0;             ///< Then, 1 if the first output is in an odd row.
    const std::int32_t* floor = nullptr;
    const std::int32_t* residual_weight = nullptr;

    /// If set, takes sum * scale in place of `output`, with a plane for each channel.
    Rows<float> floats;
    const float* scale = nullptr;

    /// Memory that a dense convolution fetches into the cache for later, a little with each tile.
    std::span<const std::uint8_t> wanted;
};

/// The kernels for one instruction set. All sets give the same results.
struct Kernels {
    using Kernel = void (*)(const Job&);

    std::string_view name;
    int lanes = 0;
    /// Subtracted from each input before it is multiplied, which the bias has to make up for.
    int input_offset = 0;
    Kernel convolve_image = nullptr;  ///< Stride 2, from rows of three bytes a pixel.
    Kernel convolve = nullptr;        ///< Stride 1 or 2.
    Kernel depthwise = nullptr;       ///< Kernel 3 or 5, stride 1 or 2.
    Kernel max_pool = nullptr;
    /// Takes products as fast as the CPU can, for benchmarks, and returns how many.
    double (*multiply_only)(int rounds) = nullptr;
};

/// The sets that this CPU can run, fastest first.
std::vector<Kernels> supported_kernels();

}  // namespace circledet::native
