#include "eval/curves.hpp"

#include <algorithm>
#include <numeric>

#include "base/statistics.hpp"

namespace circledet {
namespace {

void count(const Verdict& verdict, Counts& counts) {
    if (verdict.hit[0]) {
        ++counts.hits;
        --counts.misses;
    } else if (!verdict.ignored[0]) {
        ++counts.false_alarms;
    }
}

Counts nothing_found(const Matching& matching) {
    return {.misses = std::reduce(matching.objects.begin(), matching.objects.end())};
}

}  // namespace

Curve precision_recall(const std::vector<Verdict>& verdicts, int objects, int level) {
    Curve curve;
    int counted = 0;
    for (const Verdict& verdict : verdicts) {
        if (verdict.ignored[level]) continue;
        ++counted;
        const std::size_t hits = curve.size() + 1;
        if (verdict.hit[level]) curve.push_back({ratio(hits, objects), ratio(hits, counted), verdict.score});
    }
    return curve;
}

double area_under(const Curve& curve, int points) {
    std::vector<double> envelope(curve.size() + 1, 0.0);
    for (std::size_t i = curve.size(); i-- > 0;) envelope[i] = std::max(envelope[i + 1], curve[i].precision);
    if (points == 0) {
        // Each hit adds the same recall as the first.
        return curve.empty() ? 0 : curve[0].recall * std::reduce(envelope.begin(), envelope.end());
    }
    // Multiples of a rounded step, not quotients: the published tools decide ties that way.
    const double step = 1.0 / (points - 1);
    double sum = 0;
    for (int i = 0; i < points; ++i) {
        sum += envelope[std::ranges::lower_bound(curve, i * step, {}, &CurvePoint::recall) - curve.begin()];
    }
    return sum / points;
}

std::vector<Matching> by_class(const Matching& matching) {
    std::vector<Matching> parts;
    parts.reserve(matching.objects.size());
    for (const int objects : matching.objects) parts.push_back({.objects = {objects}});
    for (const Verdict& verdict : matching.verdicts)
        parts.at(verdict.class_id).verdicts.emplace_back(verdict).class_id = 0;
    return parts;
}

AveragePrecision average_precision(const Matching& matching) {
    const auto present = std::ranges::count_if(matching.objects, [](int objects) { return objects > 0; });
    const double share = ratio(1, present);
    AveragePrecision mean;
    for (const auto& [verdicts, objects] : by_class(matching)) {
        if (objects[0] == 0) continue;
        const Curve curve = precision_recall(verdicts, objects[0]);
        mean.all_points += share * area_under(curve);
        mean.points_11 += share * area_under(curve, 11);
        mean.points_101 += share * area_under(curve, 101);
        for (int level = 1; level < iou_levels; ++level) {
            const double area = share * area_under(precision_recall(verdicts, objects[0], level), 101);
            mean.coco += area / (iou_levels - 1);
            if (level == level_75) mean.at_75 += area;
        }
    }
    return mean;
}

Counts counts_at(const Matching& matching, double threshold) {
    Counts counts = nothing_found(matching);
    for (const Verdict& verdict : matching.verdicts) {
        if (verdict.score < threshold) break;
        count(verdict, counts);
    }
    return counts;
}

Sweep sweep(const Matching& matching) {
    Sweep result;
    Counts counts = nothing_found(matching);
    auto next = matching.verdicts.begin();
    for (int percent = 100; percent >= 0; --percent) {
        for (; next != matching.verdicts.end() && next->score >= percent / 100.0; ++next)
            count(*next, counts);
        result.at(percent) = counts;
    }
    return result;
}

double best_f1_threshold(const Sweep& counts) {
    const double best = std::ranges::max(counts, {}, &Counts::f1).f1();
    std::vector<int> equals;
    for (int percent = 0; percent <= 100; ++percent) {
        if (counts.at(percent).f1() == best) equals.push_back(percent);
    }
    return equals[equals.size() / 2] / 100.0;
}

std::optional<double> threshold_for_precision(const Sweep& counts, double precision) {
    for (int percent = 0; percent <= 100; ++percent) {
        if (counts.at(percent).precision() >= precision) return percent / 100.0;
    }
    return std::nullopt;
}

}  // namespace circledet
