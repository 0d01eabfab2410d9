#pragma once

#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/depth.hpp"

// The cells that fruit.csv and tracks.csv share. Each begins with its comma, and is empty if it has no value.

namespace circledet {

inline std::string cell(std::optional<double> value, int decimals) {
    return value ? fmt::format(",{:.{}f}", *value, decimals) : ",";
}

inline std::string position_cells(const std::optional<Sphere>& sphere) {
    if (!sphere) return ",,,";
    const auto& [x, y, z] = sphere->position_mm;
    return cell(x, 1) + cell(y, 1) + cell(z, 1);
}

inline std::string clearness_cells(const std::optional<Sphere>& sphere) {
    return sphere ? cell(sphere->visible, 2) + cell(sphere->confidence, 2) : ",,";
}

inline std::string ripeness_cells(std::optional<double> ripeness, std::optional<RipenessStage> stage) {
    return ripeness && stage ? fmt::format(",{},{}", rounded(*ripeness, 3), stage_name(*stage)) : ",,";
}

}  // namespace circledet
