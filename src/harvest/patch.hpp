#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace circledet {

/// A few samples of a picture, less their mean and over their contrast, so that exposure does not matter.
class Patch {
public:
    static constexpr int side = 8;
    static constexpr std::size_t size = std::size_t{side} * side;
    using Samples = std::array<float, size>;

    Patch() = default;

    /// A sample below zero is missing. Contrast far under `noise` leaves the patch like no other.
    Patch(const Samples& samples, float noise) {
        float count = 0;
        float sum = 0;
        for (const float each : samples) {
            count += each >= 0 ? 1 : 0;
            sum += each >= 0 ? each : 0;
        }
        if (count == 0) return;
        Samples centred{};
        for (std::size_t i = 0; i < size; ++i) centred[i] = samples[i] >= 0 ? samples[i] - sum / count : 0;
        float squares = count * noise * noise;
        for (const float each : centred) squares += each * each;
        const float scale = length / std::sqrt(squares);
        for (std::size_t i = 0; i < size; ++i) values_[i] = static_cast<std::int16_t>(centred[i] * scale);
    }

    /// From -1 to 1.
    [[nodiscard]] float correlation(const Patch& other) const {
        int sum = 0;
        for (std::size_t i = 0; i < size; ++i) sum += values_[i] * other.values_[i];
        return static_cast<float>(sum) * (1 / (length * length));
    }

private:
    static constexpr float length = 4096;
    std::array<std::int16_t, size> values_{};
};

}  // namespace circledet
