#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "circledet/api.hpp"

namespace circledet {

/// How far a fruit has ripened, by the colour of its skin.
enum class RipenessStage : std::uint8_t { green, turning, ripe };

inline constexpr std::array all_stages{RipenessStage::green, RipenessStage::turning, RipenessStage::ripe};

/// The ripeness at which each later stage begins, with 0 <= turning <= ripe <= 1.
struct StageCuts {
    double turning = 0.25;
    double ripe = 0.75;

    bool operator==(const StageCuts&) const = default;
};

/// Throws Error if the cuts are out of order or range.
CIRCLEDET_API void check_cuts(const StageCuts& cuts);

/// The stage of a ripeness from 0 to 1.
CIRCLEDET_API RipenessStage stage_of(double ripeness, const StageCuts& cuts = {});

/// "green", "turning" or "ripe".
CIRCLEDET_API std::string_view stage_name(RipenessStage stage);

}  // namespace circledet
