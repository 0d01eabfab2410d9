#include "runtime/native/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>

// Only the targets that primitives-inl.hpp tells apart are compiled, beside the CPU family's baseline.
// Highway's emulated vectors stand in where it would fall back on single values.
#define HWY_BROKEN_EMU128 0
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3)
#include <cpuid.h>
#else
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/native/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/native/primitives-inl.hpp"

// Loops over a tile must unroll, for its sums to live in registers.
#define CIRCLEDET_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace circledet::native::HWY_NAMESPACE {
namespace {

constexpr int vector_bytes = 4 * lanes;

template <int Pixels>
using Sums = std::array<Ints, Pixels>;

HWY_INLINE Floats scaled(Ints sum, Floats scale) {
    return hn::Mul(hn::ConvertTo(as_floats, sum), scale);
}

HWY_INLINE Ints load_plane(const std::int32_t* channels, int plane) {
    return hn::LoadU(as_ints, channels + plane * lanes);
}

/// Turns one plane's sums into bytes. In integers this takes five operations for each eight in floats.
struct Rescaler {
    Ints shift;
    Shorts multiplier;

    static HWY_INLINE Rescaler of(const Job& job, int plane) {
        const Ints multiplier = load_plane(job.multiplier, plane);
        return {load_plane(job.shift, plane), narrowed(multiplier, multiplier)};
    }

    [[nodiscard]] HWY_INLINE Shorts pair(Ints a, Ints b) const {
        return hn::MulFixedPoint15(narrowed(hn::Shr(a, shift), hn::Shr(b, shift)), multiplier);
    }

    template <int Pixels>
    HWY_INLINE void store(const Sums<Pixels>& sums, std::uint8_t* to) const {
        CIRCLEDET_UNROLL
        for (int p = 0; p < Pixels; p += pixel_run)
            store_bytes(pair(sums[p], sums[p + 1]), pair(sums[p + 2], sums[p + 3]), to + p * lanes);
    }
};

constexpr int cache_line = 64;

/// The place may lie past the end of the memory, where no pointer may point.
HWY_INLINE void prefetch(const void* near, std::ptrdiff_t ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(near) + ahead), 0, 2);
}

/// Where a tile starts.
struct Place {
    int plane;
    int row;
    int x;
};

HWY_INLINE int planes_of(const Job& job) {
    return (job.channels + lanes - 1) / lanes;
}

HWY_INLINE std::uint8_t* output_at(const Job& job, Place at) {
    return job.output.data + at.row * job.output.row_pitch + at.plane * job.output.plane_pitch + at.x * lanes;
}

/// What becomes of a dense convolution's sums.
enum class Ending : std::uint8_t { bytes, residual, upsampled_residual, floats };

template <int Shift, int Pixels>
HWY_INLINE void add_residual(const Job& job, Place at, Sums<Pixels>& sums) {
    const std::uint8_t* from = job.residual.data +
                               ((job.residual_phase + at.row) >> Shift) * job.residual.row_pitch +
                               at.plane * job.residual.plane_pitch + (at.x >> Shift) * lanes;
    const Ints floor = load_plane(job.floor, at.plane);
    const Ints weight = load_plane(job.residual_weight, at.plane);
    CIRCLEDET_UNROLL
    for (int p = 0; p < Pixels; ++p)
        sums[p] = hn::Add(hn::Max(sums[p], floor), hn::Mul(load_bytes(from + (p >> Shift) * lanes), weight));
}

/// Turns a run of pixels around, so that each channel's values are side by side.
HWY_INLINE void store_floats(const Job& job, Place at, Floats a, Floats b, Floats c, Floats d) {
    const Floats ac_low = hn::InterleaveLower(as_floats, a, c);
    const Floats ac_high = hn::InterleaveUpper(as_floats, a, c);
    const Floats bd_low = hn::InterleaveLower(as_floats, b, d);
    const Floats bd_high = hn::InterleaveUpper(as_floats, b, d);
    HWY_ALIGN std::array<float, pixel_run * lanes> turned;
    hn::Store(hn::InterleaveLower(as_floats, ac_low, bd_low), as_floats, turned.data());
    hn::Store(hn::InterleaveUpper(as_floats, ac_low, bd_low), as_floats, &turned[lanes]);
    hn::Store(hn::InterleaveLower(as_floats, ac_high, bd_high), as_floats, &turned[2 * lanes]);
    hn::Store(hn::InterleaveUpper(as_floats, ac_high, bd_high), as_floats, &turned[3 * lanes]);

    const std::ptrdiff_t pitch = job.floats.plane_pitch;
    float* to = job.floats.data + at.row * job.floats.row_pitch + at.plane * lanes * pitch + at.x;
    const int channels = std::min(lanes, job.channels - at.plane * lanes);
    const int pixels = job.width - at.x;
    for (int channel = 0; channel < channels; ++channel, to += pitch) {
        const float* from = &turned[(channel & 3) * lanes + (channel & ~3)];
        if (pixels >= pixel_run) {
            std::memcpy(to, from, pixel_run * sizeof(float));
            continue;
        }
        CIRCLEDET_UNROLL
        for (int p = 0; p < pixel_run - 1; ++p) {
            if (p < pixels) to[p] = from[p];
        }
    }
}

template <Ending End, int Pixels>
HWY_INLINE void finish(const Job& job, Place at, Sums<Pixels>& sums) {
    if constexpr (End == Ending::residual) add_residual<0, Pixels>(job, at, sums);
    if constexpr (End == Ending::upsampled_residual) add_residual<1, Pixels>(job, at, sums);
    if constexpr (End != Ending::floats) {
        Rescaler::of(job, at.plane).store<Pixels>(sums, output_at(job, at));
    } else {
        const Floats scale = hn::LoadU(as_floats, job.scale + at.plane * lanes);
        CIRCLEDET_UNROLL
        for (int p = 0; p < Pixels; p += pixel_run) {
            store_floats(job, {at.plane, at.row, at.x + p}, scaled(sums[p], scale),
                         scaled(sums[p + 1], scale), scaled(sums[p + 2], scale), scaled(sums[p + 3], scale));
        }
    }
}

/// How a dense convolution finds its quads in a map.
template <int Stride>
struct FromMap {
    static constexpr int quads = quads_in_map_group;
    static constexpr int step = Stride * lanes;  ///< In bytes, from one window to the next.
    static constexpr std::ptrdiff_t offset(int quad, std::ptrdiff_t plane_pitch) {
        return 4 * quad / lanes * plane_pitch + 4 * quad % lanes;
    }
};

struct FromImage {
    static constexpr int quads = quads_in_image_group;
    static constexpr int step = 2 * 3;
    static constexpr std::ptrdiff_t offset(int quad, std::ptrdiff_t /*plane_pitch*/) { return 4 * quad; }
};

/// Adds one group of quads to a tile's sums.
template <class Dot, class From, int Planes, int Pixels>
HWY_INLINE void add_group(std::array<Sums<Pixels>, Planes>& sums, const std::uint8_t* input,
                          std::ptrdiff_t input_pitch, const std::int8_t* weights,
                          std::ptrdiff_t weight_pitch) {
    std::array<typename Dot::Partial, Planes * Pixels> partial{};
    CIRCLEDET_UNROLL
    for (int i = 0; i < Planes * Pixels; ++i) partial[i] = Dot::begin(sums[i / Pixels][i % Pixels]);
    CIRCLEDET_UNROLL
    for (int quad = 0; quad < From::quads; ++quad) {
        std::array<Ints, Planes> factors{};
        CIRCLEDET_UNROLL
        for (int v = 0; v < Planes; ++v)
            factors[v] = load_weights(weights + v * weight_pitch + quad * vector_bytes);
        CIRCLEDET_UNROLL
        for (int p = 0; p < Pixels; ++p) {
            const Ints inputs = load_quad(input + From::offset(quad, input_pitch) + p * From::step);
            CIRCLEDET_UNROLL
            for (int v = 0; v < Planes; ++v)
                partial[v * Pixels + p] = Dot::add(partial[v * Pixels + p], inputs, factors[v]);
        }
    }
    CIRCLEDET_UNROLL
    for (int i = 0; i < Planes * Pixels; ++i)
        sums[i / Pixels][i % Pixels] = Dot::end(sums[i / Pixels][i % Pixels], partial[i]);
}

template <class Dot, class From, Ending End, int Planes, int Pixels>
HWY_INLINE void convolve_tile(const Job& job, Place at) {
    constexpr int group_bytes = From::quads * vector_bytes;
    const std::ptrdiff_t weight_pitch = std::ssize(job.groups) * group_bytes;
    const std::int8_t* weights = job.weights + at.plane * weight_pitch;
    const std::uint8_t* window =
        job.input.data + at.row * job.stride * job.input.row_pitch + at.x * From::step;
    std::array<Sums<Pixels>, Planes> sums{};
    CIRCLEDET_UNROLL
    for (int i = 0; i < Planes * Pixels; ++i)
        sums[i / Pixels][i % Pixels] = load_plane(job.bias, at.plane + i / Pixels);
    // Streams this short end before the CPU notices them. Each tile asks for the inputs of the one below it,
    // and for a part of the next planes' weights.
    const std::ptrdiff_t next_inputs = job.stride * job.input.row_pitch;
    const std::ptrdiff_t next_weights =
        Planes * weight_pitch + ((at.row * job.width + at.x) / Pixels & 3) * cache_line;
    const std::ptrdiff_t* group = job.groups.data();
    do {
        CIRCLEDET_UNROLL
        for (int i = 0; i < Pixels * From::step; i += cache_line) prefetch(window + *group, next_inputs + i);
        CIRCLEDET_UNROLL
        for (int v = 0; v < Planes; ++v) prefetch(weights, v * weight_pitch + next_weights);

        add_group<Dot, From, Planes, Pixels>(sums, window + *group, job.input.plane_pitch, weights,
                                             weight_pitch);
        weights += group_bytes;
    } while (++group != job.groups.data() + job.groups.size());
    CIRCLEDET_UNROLL
    for (int v = 0; v < Planes; ++v) finish<End, Pixels>(job, {at.plane + v, at.row, at.x}, sums[v]);
}

/// The job is a copy, since the compiler must assume that a store of bytes changes whatever it can reach.
template <class Dot, class From, Ending End, int Planes>
HWY_NOINLINE void convolve_planes(const Job& shared, int plane) {
    const Job job = shared;
    const std::ptrdiff_t share = std::ssize(job.wanted) * Planes / planes_of(job);
    const std::ptrdiff_t share_of_tile = share / (job.rows * std::max(job.width / Dot::pixels, 1));
    std::ptrdiff_t fetched = share * plane / Planes;
    std::ptrdiff_t due = fetched;
    for (int row = 0; row < job.rows; ++row) {
        int x = 0;
        for (; x + Dot::pixels - pixel_run < job.width; x += Dot::pixels) {
            for (due += share_of_tile; fetched < due; fetched += cache_line)
                prefetch(job.wanted.data(), fetched);
            convolve_tile<Dot, From, End, Planes, Dot::pixels>(job, {plane, row, x});
        }
        if constexpr (Dot::pixels > pixel_run) {
            if (x < job.width) convolve_tile<Dot, From, End, Planes, pixel_run>(job, {plane, row, x});
        }
    }
}

/// The weights of a few planes stay in the first cache while all the rows pass by.
template <class Dot, class From, Ending End, int Planes = Dot::planes>
void convolve_from(const Job& job, int plane = 0) {
    for (; plane + Planes <= planes_of(job); plane += Planes)
        convolve_planes<Dot, From, End, Planes>(job, plane);
    if constexpr (Planes > 1) convolve_from<Dot, From, End, (Planes + 1) / 2>(job, plane);
}

template <class Dot>
void convolve_image(const Job& job) {
    convolve_from<Dot, FromImage, Ending::bytes>(job);
}

template <class Dot>
void convolve(const Job& job) {
    if (job.stride == 2) return convolve_from<Dot, FromMap<2>, Ending::bytes>(job);
    if (job.floats.data != nullptr) return convolve_from<Dot, FromMap<1>, Ending::floats, 1>(job);
    if (job.residual_shift == 1) return convolve_from<Dot, FromMap<1>, Ending::upsampled_residual>(job);
    if (job.residual.data != nullptr) return convolve_from<Dot, FromMap<1>, Ending::residual>(job);
    convolve_from<Dot, FromMap<1>, Ending::bytes>(job);
}

/// Shifts a row into each column's quad, which so holds the last four rows, the newest in its lowest byte.
template <int Columns>
HWY_INLINE void shift_in(std::array<Ints, Columns>& quads, const std::uint8_t* row) {
    CIRCLEDET_UNROLL
    for (int c = 0; c < Columns; ++c)
        quads[c] = hn::Or(hn::ShiftLeft<8>(quads[c]), load_bytes(row + c * lanes));
}

/// Adds the products of four rows of a kernel to the sums.
template <class Dot, int Kernel, int Stride, int Pixels, int Columns>
HWY_INLINE void add_columns(Sums<Pixels>& sums, const std::array<Ints, Columns>& quads,
                            const std::int8_t* weights) {
    CIRCLEDET_UNROLL
    for (int k = 0; k < Kernel; ++k) {
        const Ints factors = load_weights(weights + k * vector_bytes);
        CIRCLEDET_UNROLL
        for (int p = 0; p < Pixels; ++p)
            sums[p] = Dot::end(sums[p], Dot::add(Dot::begin(sums[p]), quads[p * Stride + k], factors));
    }
}

/// Walks down a strip of one plane, and loads each input once. The weights are a quad for each column of the
/// kernel, of its first four rows, and then a quad for each column with the fifth.
template <class Dot, int Kernel, int Stride, int Pixels>
HWY_INLINE void depthwise_strip(const Job& job, int plane, int x) {
    constexpr int columns = (Pixels - 1) * Stride + Kernel;
    constexpr int sets = (Kernel + 3) / 4;
    const std::int8_t* weights = job.weights + plane * sets * Kernel * vector_bytes;
    const std::uint8_t* input = job.input.data + plane * job.input.plane_pitch + x * Stride * lanes;
    const Ints bias = load_plane(job.bias, plane);
    const Rescaler rescaler = Rescaler::of(job, plane);
    std::array<Ints, columns> quads{};
    CIRCLEDET_UNROLL
    for (int c = 0; c < columns; ++c) quads[c] = load_bytes(input + c * lanes);
    std::ptrdiff_t next = 1;
    for (; next < Kernel - Stride; ++next) shift_in<columns>(quads, input + next * job.input.row_pitch);

    for (int row = 0; row < job.rows; ++row) {
        Sums<Pixels> sums{};
        CIRCLEDET_UNROLL
        for (int p = 0; p < Pixels; ++p) sums[p] = bias;
        if constexpr (Stride == 2) shift_in<columns>(quads, input + next++ * job.input.row_pitch);
        if constexpr (sets == 2) add_columns<Dot, Kernel, Stride, Pixels, columns>(sums, quads, weights);
        shift_in<columns>(quads, input + next++ * job.input.row_pitch);
        add_columns<Dot, Kernel, Stride, Pixels, columns>(sums, quads,
                                                          weights + (sets - 1) * Kernel * vector_bytes);
        rescaler.store<Pixels>(sums, output_at(job, {plane, row, x}));
    }
}

template <class Dot, int Kernel, int Stride>
HWY_NOINLINE void depthwise_of(const Job& shared) {
    constexpr int pixels = Stride == 1 ? Dot::pixels : pixel_run;
    const Job job = shared;
    for (int plane = 0; plane < planes_of(job); ++plane) {
        int x = 0;
        for (; x + pixels - pixel_run < job.width; x += pixels)
            depthwise_strip<Dot, Kernel, Stride, pixels>(job, plane, x);
        if constexpr (pixels > pixel_run) {
            if (x < job.width) depthwise_strip<Dot, Kernel, Stride, pixel_run>(job, plane, x);
        }
    }
}

template <class Dot>
void depthwise(const Job& job) {
    if (job.kernel == 3) return job.stride == 1 ? depthwise_of<Dot, 3, 1>(job) : depthwise_of<Dot, 3, 2>(job);
    return job.stride == 1 ? depthwise_of<Dot, 5, 1>(job) : depthwise_of<Dot, 5, 2>(job);
}

HWY_INLINE void pool_run(const Job& job, Place at) {
    const std::uint8_t* window = job.input.data + at.row * job.stride * job.input.row_pitch +
                                 at.plane * job.input.plane_pitch + at.x * job.stride * lanes;
    Sums<pixel_run> most{};
    CIRCLEDET_UNROLL
    for (int p = 0; p < pixel_run; ++p) most[p] = hn::Zero(as_ints);
    for (int y = 0; y < job.kernel; ++y) {
        for (int x = 0; x < job.kernel; ++x) {
            const std::uint8_t* tap = window + y * job.input.row_pitch + x * lanes;
            CIRCLEDET_UNROLL
            for (int p = 0; p < pixel_run; ++p)
                most[p] = hn::Max(most[p], load_bytes(tap + p * job.stride * lanes));
        }
    }
    store_bytes(narrowed(most[0], most[1]), narrowed(most[2], most[3]), output_at(job, at));
}

void max_pool(const Job& job) {
    for (int row = 0; row < job.rows; ++row) {
        for (int plane = 0; plane < planes_of(job); ++plane) {
            for (int x = 0; x < job.width; x += pixel_run) pool_run(job, {plane, row, x});
        }
    }
}

/// The inner loop of a convolution, over inputs and weights that never leave the first cache.
template <class Dot>
double multiply_only(int rounds) {
    constexpr int groups = 32;
    constexpr int group_bytes = quads_in_map_group * vector_bytes;
    HWY_ALIGN std::array<std::int8_t, Dot::planes * groups * group_bytes> weights;
    HWY_ALIGN std::array<std::uint8_t, Dot::pixels * groups * channel_group> input;
    HWY_ALIGN std::array<std::uint8_t, Dot::planes * Dot::pixels * lanes> output;
    const std::array<std::int32_t, Dot::planes * lanes> zeros{};
    weights.fill(3);
    input.fill(5);
    std::array<std::ptrdiff_t, groups> offsets{};
    for (int group = 0; group < groups; ++group) offsets[group] = group * Dot::pixels * channel_group;
    convolve<Dot>({.input = {input.data(), 0, Dot::pixels * lanes},
                   .output = {output.data(), 0, Dot::pixels * lanes},
                   .rows = rounds,
                   .width = Dot::pixels,
                   .channels = Dot::planes * lanes,
                   .groups = offsets,
                   .weights = weights.data(),
                   .bias = zeros.data(),
                   .shift = zeros.data(),
                   .multiplier = zeros.data()});
    return 1.0 * rounds * Dot::pixels * weights.size();
}

template <class Dot>
Kernels kernels_with() {
    return {Dot::name,     lanes,          input_offset, convolve_image<Dot>,
            convolve<Dot>, depthwise<Dot>, max_pool,     multiply_only<Dot>};
}

/// Adds this target's sets.
void add_kernels(std::vector<Kernels>& sets, bool has_dot_product) {
    if (has_dot_product) sets.push_back(kernels_with<FastDot>());
    sets.push_back(kernels_with<PlainDot>());
}

}  // namespace
}  // namespace circledet::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace circledet::native {

std::vector<Kernels> supported_kernels() {
    std::vector<Kernels> sets;
#ifdef __x86_64__
    using Add = void (*)(std::vector<Kernels>&, bool);
    const auto add_if_supported = [&](std::int64_t target, Add add, bool has_dot_product) {
        if (add != nullptr && (hwy::SupportedTargets() & target) != 0) add(sets, has_dot_product);
    };
    unsigned avx_features = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 1, &avx_features, &unused, &unused, &unused);
    add_if_supported(HWY_AVX3, HWY_CHOOSE_AVX3(add_kernels), __builtin_cpu_supports("avx512vnni"));
    add_if_supported(HWY_AVX2, HWY_CHOOSE_AVX2(add_kernels), (avx_features & bit_AVXVNNI) != 0);
    if (HWY_STATIC_TARGET > HWY_AVX2) HWY_STATIC_DISPATCH(add_kernels)(sets, false);
#elif defined(__aarch64__) && defined(__linux__)
    HWY_STATIC_DISPATCH(add_kernels)(sets, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0);
#else
    HWY_STATIC_DISPATCH(add_kernels)(sets, false);
#endif
    return sets;
}

}  // namespace circledet::native

#endif
