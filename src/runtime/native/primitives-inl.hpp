// All that differs between instruction sets. Highway includes this file once for each target.

#if defined(CIRCLEDET_NATIVE_PRIMITIVES) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLEDET_NATIVE_PRIMITIVES
#undef CIRCLEDET_NATIVE_PRIMITIVES
#else
#define CIRCLEDET_NATIVE_PRIMITIVES
#endif

#include <cstdint>
#include <cstring>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace circledet::native::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::int32_t> as_ints;
inline constexpr hn::ScalableTag<std::int16_t> as_shorts;
inline constexpr hn::ScalableTag<std::uint8_t> as_bytes;
inline constexpr hn::ScalableTag<float> as_floats;
inline constexpr int lanes = hn::MaxLanes(as_ints);

/// Also holds quads: four inputs, or four weights, in each lane.
using Ints = hn::Vec<decltype(as_ints)>;
using Shorts = hn::Vec<decltype(as_shorts)>;
using Bytes = hn::Vec<decltype(as_bytes)>;
using Floats = hn::Vec<decltype(as_floats)>;

// A dot product adds, in each lane, four unsigned inputs times four signed weights. For a group of quads it
// is begin(), add() for each quad, and end(). `pixels` and `planes` are the tile whose sums fit in registers.
// The dot product instructions are in assembly since Highway has no target for AVX-VNNI, and none for Arm's
// before release 1.2.

/// What the CPUs with such an instruction share: they need no narrower sum.
struct WholeSums {
    using Partial = Ints;
    static HWY_INLINE Partial begin(Ints sum) { return sum; }
    static HWY_INLINE Ints end(Ints /*sum*/, Partial partial) { return partial; }
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2

inline constexpr bool wide = HWY_TARGET == HWY_AVX3;
inline constexpr int input_offset = 0;

struct FastDot : WholeSums {
    static constexpr const char* name = wide ? "avx512-vnni" : "avx-vnni";
    static constexpr int pixels = wide ? 8 : 4;
    static constexpr int planes = wide ? 2 : 3;

    static HWY_INLINE Partial add(Partial partial, Ints inputs, Ints weights) {
        auto sum = partial.raw;
#if HWY_TARGET == HWY_AVX3
        asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs.raw), "v"(weights.raw));
#else
        asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(inputs.raw), "x"(weights.raw));
#endif
        return {sum};
    }
};

struct PlainDot {
    using Partial = Shorts;
    static constexpr const char* name = wide ? "avx512" : "avx2";
    static constexpr int pixels = wide ? 8 : 4;
    static constexpr int planes = 2;

    static HWY_INLINE Partial begin(Ints /*sum*/) { return hn::Zero(as_shorts); }
    static HWY_INLINE Partial add(Partial partial, Ints inputs, Ints weights) {
#if HWY_TARGET == HWY_AVX3
        auto sum = hn::Add(partial, Shorts{_mm512_maddubs_epi16(inputs.raw, weights.raw)}).raw;
#else
        auto sum = hn::Add(partial, Shorts{_mm256_maddubs_epi16(inputs.raw, weights.raw)}).raw;
#endif
        // Or the compiler takes all products first, and runs out of registers.
        asm("" : "+v"(sum));
        return {sum};
    }
    static HWY_INLINE Ints end(Ints sum, Partial partial) {
#if HWY_TARGET == HWY_AVX3
        return hn::Add(sum, Ints{_mm512_madd_epi16(partial.raw, _mm512_set1_epi16(1))});
#else
        return hn::Add(sum, Ints{_mm256_madd_epi16(partial.raw, _mm256_set1_epi16(1))});
#endif
    }
};

/// Two vectors cut to 16 bits, in the order that store_bytes() expects.
HWY_INLINE Shorts narrowed(Ints a, Ints b) {
#if HWY_TARGET == HWY_AVX3
    return {_mm512_packs_epi32(a.raw, b.raw)};
#else
    return {_mm256_packs_epi32(a.raw, b.raw)};
#endif
}

/// Stores the four vectors that were narrowed to these, in order and cut to 0..255.
HWY_INLINE void store_bytes(Shorts first, Shorts second, std::uint8_t* to) {
#if HWY_TARGET == HWY_AVX3
    const Ints packed{_mm512_packus_epi16(first.raw, second.raw)};
    const Ints order{_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)};
#else
    const Ints packed{_mm256_packus_epi16(first.raw, second.raw)};
    const Ints order{_mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)};
#endif
    const Ints ordered = hn::TableLookupLanes(packed, hn::IndicesFromVec(as_ints, order));
    hn::StoreU(hn::BitCast(as_bytes, ordered), as_bytes, to);
}

#else

HWY_INLINE Shorts narrowed(Ints a, Ints b) {
    const hn::Half<hn::ScalableTag<std::int16_t>> half;
    return hn::Combine(as_shorts, hn::DemoteTo(half, b), hn::DemoteTo(half, a));
}

HWY_INLINE void store_bytes(Shorts first, Shorts second, std::uint8_t* to) {
    const hn::Half<hn::ScalableTag<std::uint8_t>> half;
    hn::StoreU(hn::Combine(as_bytes, hn::DemoteTo(half, second), hn::DemoteTo(half, first)), as_bytes, to);
}

#if HWY_ARCH_ARM_A64

/// Arm multiplies signed bytes by signed ones.
inline constexpr int input_offset = 128;

HWY_INLINE int8x16_t without_offset(Ints inputs) {
    return veorq_s8(vreinterpretq_s8_s32(inputs.raw), vdupq_n_s8(-input_offset));
}

struct FastDot : WholeSums {
    static constexpr const char* name = "neon-dot";
    static constexpr int pixels = 4;
    static constexpr int planes = 4;

    static HWY_INLINE Partial add(Partial partial, Ints inputs, Ints weights) {
#ifdef __ARM_FEATURE_DOTPROD
        return Ints(vdotq_s32(partial.raw, without_offset(inputs), vreinterpretq_s8_s32(weights.raw)));
#else
        int32x4_t sum = partial.raw;
        asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
            : "+w"(sum)
            : "w"(without_offset(inputs)), "w"(weights.raw));
        return Ints(sum);
#endif
    }
};

struct PlainDot {
    using Partial = int16x8x2_t;
    static constexpr const char* name = "neon";
    static constexpr int pixels = 4;
    static constexpr int planes = 2;

    static HWY_INLINE Partial begin(Ints /*sum*/) { return {vdupq_n_s16(0), vdupq_n_s16(0)}; }
    static HWY_INLINE Partial add(Partial partial, Ints inputs, Ints weights) {
        const int8x16_t a = without_offset(inputs);
        const int8x16_t b = vreinterpretq_s8_s32(weights.raw);
        return {vmlal_s8(partial.val[0], vget_low_s8(a), vget_low_s8(b)),
                vmlal_high_s8(partial.val[1], a, b)};
    }
    static HWY_INLINE Ints end(Ints sum, Partial partial) {
        return hn::Add(sum, Ints(vpaddq_s32(vpaddlq_s16(partial.val[0]), vpaddlq_s16(partial.val[1]))));
    }
};

#else

inline constexpr int input_offset = 0;

struct PlainDot {
    using Partial = Shorts;
    static constexpr const char* name = "portable";
    static constexpr int pixels = 4;
    static constexpr int planes = 1;

    static HWY_INLINE Partial begin(Ints /*sum*/) { return hn::Zero(as_shorts); }
    static HWY_INLINE Partial add(Partial partial, Ints inputs, Ints weights) {
        const Shorts a = hn::BitCast(as_shorts, inputs);
        const Shorts b = hn::BitCast(as_shorts, weights);
        const Shorts low_byte = hn::Set(as_shorts, 0xff);
        const Shorts even = hn::Mul(hn::And(a, low_byte), hn::ShiftRight<8>(hn::ShiftLeft<8>(b)));
        const Shorts odd = hn::Mul(hn::And(hn::ShiftRight<8>(a), low_byte), hn::ShiftRight<8>(b));
        return hn::Add(partial, hn::Add(even, odd));
    }
    static HWY_INLINE Ints end(Ints sum, Partial partial) {
        const Ints pairs = hn::BitCast(as_ints, partial);
        return hn::Add(sum, hn::Add(hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)), hn::ShiftRight<16>(pairs)));
    }
};

using FastDot = PlainDot;

#endif
#endif

/// One byte into each lane.
HWY_INLINE Ints load_bytes(const std::uint8_t* from) {
    return hn::PromoteTo(as_ints, hn::LoadU(hn::Rebind<std::uint8_t, hn::ScalableTag<std::int32_t>>(), from));
}

/// The same quad in each lane.
HWY_INLINE Ints load_quad(const std::uint8_t* from) {
    std::int32_t quad = 0;
    std::memcpy(&quad, from, sizeof quad);
    return hn::Set(as_ints, quad);
}

HWY_INLINE Ints load_weights(const std::int8_t* from) {
    return hn::BitCast(as_ints, hn::LoadU(hn::ScalableTag<std::int8_t>(), from));
}

}  // namespace circledet::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
