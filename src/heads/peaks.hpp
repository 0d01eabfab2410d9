#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "heads/head_types.hpp"

namespace circledet {

struct Cell {
    int column = 0;
    int row = 0;
};

/// Calls `visit` for the cells within `reach` of `centre` that lie on the map.
template <class Visit>
void for_each_near(Cell centre, int reach, int columns, int rows, const Visit& visit) {
    for (int y = std::max(centre.row - reach, 0); y <= std::min(centre.row + reach, rows - 1); ++y) {
        for (int x = std::max(centre.column - reach, 0); x <= std::min(centre.column + reach, columns - 1);
             ++x)
            visit(Cell{x, y});
    }
}

inline double sigmoid(double logit) {
    return 1 / (1 + std::exp(-logit));
}

/// An output that starts with a map of logits for each class, without the cells of the padding.
class Heatmaps {
public:
    /// Throws Error unless `output` has `maps` maps that cover the image.
    Heatmaps(const Tensor& output, int maps, int classes, int stride, InputSize image);

    [[nodiscard]] double at(int map, Cell cell) const { return row(map, cell.row)[cell.column]; }
    /// The logit of each class, as the mean over the cells within `reach` of `cell`.
    [[nodiscard]] std::vector<double> logits(Cell cell, int reach = 0) const;
    /// The logit of the likeliest class in each cell, of shape [rows, columns].
    [[nodiscard]] Tensor best_logits() const;
    /// The cells where that is no lower than in the eight around, and scores at least `threshold` (TomatoDet,
    /// Eq. 4).
    [[nodiscard]] std::vector<Cell> peaks(double threshold) const;

private:
    [[nodiscard]] const float* row(int map, int index) const {
        return &output_->values[(map * output_->shape[1] + index) * output_->shape[2]];
    }

    const Tensor* output_;
    int classes_;
    int columns_;
    int rows_;
};

/// A detection of the class with the highest of `votes`, whose score is that of the logit `peak`. The other
/// classes score as far below it as their votes are.
Detection classified(const std::vector<double>& votes, double peak);

}  // namespace circledet
