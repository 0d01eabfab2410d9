#pragma once

#include <map>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"

namespace circledet {

struct SplitSummary {
    int images = 0;
    int objects = 0;
    int unlabelled = 0;  ///< Images with no object.
    std::vector<int> by_class;
};

struct Spread {
    double least = 0;
    double median = 0;
    double most = 0;
};

struct SetReport {
    std::string format;
    std::vector<std::string> classes;
    std::map<std::string, SplitSummary> splits;  ///< Photos of no split are under "unsplit".
    Spread width;
    Spread height;
    Spread diameter;
    std::vector<Problem> problems;
};

/// Counts a set, and adds to the problems of reading it those that take the pixels or the whole set to see.
SetReport check_dataset(const Dataset& dataset);

std::string to_json(const SetReport& report);

}  // namespace circledet
