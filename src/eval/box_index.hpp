#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// Boxes sorted from left to right, so that a search meets only those near it.
class BoxIndex {
public:
    explicit BoxIndex(std::vector<Box> boxes) : boxes_(std::move(boxes)), order_(boxes_.size()) {
        for (const Box& box : boxes_) widest_ = std::max(widest_, box.width());
        std::iota(order_.begin(), order_.end(), 0);
        std::ranges::sort(order_, {}, [&](int i) { return boxes_[i].x0; });
    }

    [[nodiscard]] const Box& box(int i) const { return boxes_[i]; }

    /// Calls `visit(i)` for each box that touches `area`.
    template <class Visit>
    void near(const Box& area, const Visit& visit) const {
        auto at =
            std::ranges::lower_bound(order_, area.x0 - widest_, {}, [&](int i) { return boxes_[i].x0; });
        for (; at != order_.end() && boxes_[*at].x0 <= area.x1; ++at) {
            const Box& box = boxes_[*at];
            if (box.y0 <= area.y1 && box.y1 >= area.y0 && box.x1 >= area.x0) visit(*at);
        }
    }

private:
    std::vector<Box> boxes_;
    std::vector<int> order_;
    double widest_ = 0;
};

}  // namespace circledet
