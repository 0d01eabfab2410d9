#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <utility>
#include <vector>

namespace circledet {

/// SplitMix64. The standard distributions differ between libraries, and a seed must give the same split and
/// the same crops everywhere. A stream is named by a list of keys, such as {seed, step, slot}, so there is
/// no random state to save or to share between threads.
class Random {
public:
    explicit Random(std::initializer_list<std::uint64_t> keys) {
        for (const std::uint64_t key : keys) state_ = next() ^ key;
    }

    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
        bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
        return bits ^ (bits >> 31U);
    }

    double uniform(double low = 0, double high = 1) {
        return low + (high - low) * static_cast<double>(next() >> 11U) * 0x1p-53;
    }

    /// Uniform in the logarithm, as suits scales.
    double log_uniform(double low, double high) { return std::exp(uniform(std::log(low), std::log(high))); }

    double angle() { return uniform(0, 2 * std::numbers::pi); }

    bool chance(double probability) { return uniform() < probability; }

    /// From 0 to `count` - 1.
    std::size_t index(std::size_t count) { return next() % count; }

    template <class T>
    void shuffle(std::vector<T>& items) {
        for (std::size_t left = items.size(); left > 1; --left)
            std::swap(items[left - 1], items[index(left)]);
    }

private:
    std::uint64_t state_ = 0;
};

}  // namespace circledet
