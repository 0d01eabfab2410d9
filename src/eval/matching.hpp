#pragma once

#include <bitset>
#include <vector>

#include "circledet/dataset.hpp"
#include "circledet/metrics.hpp"

namespace circledet {

/// A photo with one detector's predictions. Their classes are numbered as the labels' are.
struct Sample {
    const Photo* photo = nullptr;
    std::vector<Detection> predictions;
};

/// Matching is done at 11 IoU levels at once: level 0 is the rule's own, and 1 to 10 are COCO's.
inline constexpr int iou_levels = 11;
inline constexpr int level_75 = 6;

/// What became of one prediction.
struct Verdict {
    double score = 0;
    int sample = 0;
    int prediction = 0;
    int class_id = 0;  ///< Zero if the rule is for any class.
    int label = -1;    ///< The label that it hit at level 0.
    std::bitset<iou_levels> hit;
    std::bitset<iou_levels> ignored;  ///< It lies on a difficult object or a crowd.
};

struct Matching {
    std::vector<Verdict> verdicts;  ///< Best first; equal scores stay in the order given.
    std::vector<int> objects;       ///< How many labels of each class are to be found.
};

inline bool is_required(const Label& label) {
    return !label.difficult && !label.crowd;
}

/// Matches as COCO does: in order of score, each prediction takes the free label that it overlaps most.
Matching match(const std::vector<Sample>& samples, int classes, const MatchRule& rule);

}  // namespace circledet
