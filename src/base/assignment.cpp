#include "base/assignment.hpp"

#include <algorithm>
#include <limits>

namespace circledet {
namespace {

/// Adds rows one at a time, each along the cheapest path of reassignments. Prices keep all costs
/// non-negative, so that path is found as in Dijkstra's algorithm. Each row may also take a spare column,
/// which gains nothing.
class Auction {
public:
    explicit Auction(const std::vector<std::vector<double>>& gains)
        : gains_(&gains),
          real_(static_cast<int>(gains[0].size())),
          columns_(real_ + static_cast<int>(gains.size())),
          row_price_(gains.size()),
          column_price_(columns_),
          owner_(columns_, -1) {}

    void add(int new_row) {
        std::vector<double> distance(columns_, std::numeric_limits<double>::infinity());
        std::vector<int> previous(columns_, -1);
        std::vector<bool> settled(columns_);
        int column = -1;
        double reached = 0;
        for (int row = new_row; row >= 0; row = owner_[column]) {
            const int from = column;
            column = -1;
            for (int c = 0; c < columns_; ++c) {
                if (settled[c]) continue;
                const double through = reached + cost(row, c) - row_price_[row] - column_price_[c];
                if (through < distance[c]) {
                    distance[c] = through;
                    previous[c] = from;
                }
                // Of equals, a free column ends the search.
                if (column < 0 ||
                    std::pair(distance[c], owner_[c] >= 0) < std::pair(distance[column], owner_[column] >= 0))
                    column = c;
            }
            settled[column] = true;
            reached = distance[column];
        }
        row_price_[new_row] += reached;
        for (int c = 0; c < columns_; ++c) {
            if (!settled[c] || owner_[c] < 0) continue;
            row_price_[owner_[c]] += reached - distance[c];
            column_price_[c] -= reached - distance[c];
        }
        for (; previous[column] >= 0; column = previous[column]) owner_[column] = owner_[previous[column]];
        owner_[column] = new_row;
    }

    [[nodiscard]] std::vector<int> result() const {
        std::vector<int> assigned(gains_->size(), -1);
        for (int c = 0; c < real_; ++c) {
            if (owner_[c] >= 0 && cost(owner_[c], c) < 0) assigned[owner_[c]] = c;
        }
        return assigned;
    }

private:
    [[nodiscard]] double cost(int row, int column) const {
        return column < real_ ? -std::max((*gains_)[row][column], 0.0) : 0;
    }

    const std::vector<std::vector<double>>* gains_;
    int real_;
    int columns_;
    std::vector<double> row_price_;
    std::vector<double> column_price_;
    std::vector<int> owner_;
};

}  // namespace

std::vector<int> best_assignment(const std::vector<std::vector<double>>& gains) {
    if (gains.empty()) return {};
    Auction auction(gains);
    for (int row = 0; row < std::ssize(gains); ++row) auction.add(row);
    return auction.result();
}

}  // namespace circledet
