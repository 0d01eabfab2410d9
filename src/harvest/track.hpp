#pragma once

#include "harvest/circle_filter.hpp"
#include "harvest/fruit_history.hpp"
#include "harvest/look.hpp"
#include "harvest/tally.hpp"

namespace circledet {

/// A detection as the tracker sees it.
struct Observation {
    UncertainCircle circle;
    Look look;
    double radius = 0;
    double score = 0;     ///< As it would be in a sharp frame.
    bool strong = false;  ///< It reaches the threshold.
    double whole = 1;     ///< The share of it that is inside the frame.
};

struct Track {
    FruitHistory history;
    CircleFilter filter;
    Tally tally;
    Look last_look;
    Look best_look;           ///< The last may have been half hidden.
    bool has_taught = false;  ///< Its nearness has gone to NearnessBySize.
    int unseen = 0;           ///< Frames since it was seen.
    int missed = 0;           ///< The same, but for those that showed nothing at all.
};

}  // namespace circledet
