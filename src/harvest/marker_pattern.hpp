#pragma once

#include <array>
#include <string_view>

namespace circledet {

inline constexpr int marker_cells = 6;

/// Around the marker the paper is white, for the width of a cell at least.
constexpr bool is_black_cell(int column, int row) {
    // ArUco's 4X4_50, number 39. No other of them has more edges in both directions to fit to.
    constexpr std::array<std::string_view, marker_cells> rows{"######", "####.#", "#..###",
                                                              "##.#.#", "#.#.##", "######"};
    return column >= 0 && row >= 0 && column < marker_cells && row < marker_cells &&
           rows.at(row)[column] == '#';
}

}  // namespace circledet
