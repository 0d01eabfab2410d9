#pragma once

#include <optional>

#include "eval/matching.hpp"

namespace circledet {

/// Models are scored on their detections down to this score: AP needs the tail.
inline constexpr double lowest_score = 0.01;

/// The curve of verdicts that are sorted best first, at one IoU level.
Curve precision_recall(const std::vector<Verdict>& verdicts, int objects, int level = 0);

/// The area under the curve's upper envelope, exact if `points` is 0 and otherwise sampled at that many
/// recalls.
double area_under(const Curve& curve, int points = 0);

/// The part of a matching that concerns each class.
std::vector<Matching> by_class(const Matching& matching);

/// The mean over the classes that have objects.
AveragePrecision average_precision(const Matching& matching);

/// Over all classes, for the predictions that score at least `threshold`.
Counts counts_at(const Matching& matching, double threshold);

Sweep sweep(const Matching& matching);

/// The threshold with the best F1 (the benchmark paper's method). Of equals, the middle one.
double best_f1_threshold(const Sweep& counts);

/// The lowest threshold that reaches `precision`, which keeps the most recall; nothing if none does.
std::optional<double> threshold_for_precision(const Sweep& counts, double precision);

}  // namespace circledet
