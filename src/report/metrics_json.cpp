#include "report/metrics_json.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

double fine(double value) {
    return rounded(value, 6);
}

OrderedJson or_null(const std::optional<double>& value) {
    return value ? OrderedJson(fine(*value)) : OrderedJson();
}

OrderedJson json_of(const Counts& counts) {
    return {{"precision", fine(counts.precision())},
            {"recall", fine(counts.recall())},
            {"f1", fine(counts.f1())},
            {"true_positives", counts.hits},
            {"false_positives", counts.false_alarms},
            {"false_negatives", counts.misses}};
}

OrderedJson json_of(const AveragePrecision& ap) {
    return {{"ap50", fine(ap.all_points)},
            {"ap50_11", fine(ap.points_11)},
            {"ap50_101", fine(ap.points_101)},
            {"ap75", fine(ap.at_75)},
            {"ap", fine(ap.coco)}};
}

OrderedJson json_of(const Intervals& intervals) {
    const auto pair = [](const Interval& each) {
        return OrderedJson::array({fine(each.low), fine(each.high)});
    };
    return {{"precision", pair(intervals.precision)},
            {"recall", pair(intervals.recall)},
            {"f1", pair(intervals.f1)},
            {"ap50", pair(intervals.ap50)}};
}

OrderedJson json_of(const Breakdown& part) {
    OrderedJson json{{"name", part.name}, {"objects", part.counts.hits + part.counts.misses}};
    json.update(json_of(part.counts));
    return json;
}

OrderedJson json_of(const Slice& slice) {
    OrderedJson parts = OrderedJson::array();
    for (const Breakdown& part : slice.parts)
        parts.emplace_back(json_of(part))["ap50"] = fine(part.ap.all_points);
    return {{"source", slice.source}, {"method", slice.method}, {"parts", parts}};
}

OrderedJson json_of(const EvalResult& result, const Evaluation& evaluation) {
    const auto at_threshold = [&](double value) {
        return or_null(result.threshold ? std::optional(value) : std::nullopt);
    };
    OrderedJson json{{"name", result.name},
                     {"precision", at_threshold(result.counts.precision())},
                     {"recall", at_threshold(result.counts.recall())},
                     {"f1", at_threshold(result.counts.f1())}};
    json.update(json_of(result.ap));
    json.update({{"threshold", or_null(result.threshold)},
                 {"threshold_source", result.threshold_source},
                 {"val_f1", or_null(result.val_f1)},
                 {"ap50_at_threshold", at_threshold(result.ap_at_threshold)},
                 {"true_positives", result.counts.hits},
                 {"false_positives", result.counts.false_alarms},
                 {"false_negatives", result.counts.misses},
                 {"all_predictions", json_of(result.all_predictions)},
                 {"at_wanted_precision", nullptr},
                 {"intervals", json_of(result.intervals)},
                 {"centre_error_px", fine(result.centre_error)},
                 {"centre_error_radii", fine(result.relative_centre_error)},
                 {"radius_error_px", fine(result.radius_error)},
                 {"radius_error_radii", fine(result.relative_radius_error)},
                 {"count_error", fine(result.count_error)},
                 {"count_bias", fine(result.count_bias)},
                 {"ms_per_image", or_null(result.milliseconds_per_image)},
                 {"classes", OrderedJson::array()}});
    if (const auto& point = result.at_wanted_precision) {
        (json["at_wanted_precision"] = json_of(point->counts))["threshold"] = point->threshold;
    }
    if (result.ap_with_every_class) json["with_every_class_score"] = json_of(*result.ap_with_every_class);
    if (result.difference) json["difference_from_first"] = json_of(*result.difference);
    if (result.ap_by_other_overlap) {
        const bool by_box = evaluation.rule.overlap == Overlap::box;
        json["by_circle_iou"] = json_of(by_box ? *result.ap_by_other_overlap : result.ap);
        json["by_box_iou"] = json_of(by_box ? result.ap : *result.ap_by_other_overlap);
    }
    for (const Breakdown& part : result.classes)
        json["classes"].emplace_back(json_of(part)).update(json_of(part.ap));
    (json["any_class"] = json_of(result.any_class)).update(json_of(result.any_class.ap));
    json["confusion"] = result.confusion;
    for (const Slice& slice : result.slices) json["slices"][slice.name] = json_of(slice);
    return json;
}

}  // namespace

std::string to_json(const Evaluation& evaluation) {
    OrderedJson json{{"results", OrderedJson::array()},
                     {"split", evaluation.split},
                     {"images", evaluation.images},
                     {"objects", evaluation.objects},
                     {"classes", evaluation.classes},
                     {"iou", evaluation.rule.overlap == Overlap::box ? "box" : "circle"},
                     {"min_iou", evaluation.rule.min_iou},
                     {"any_class", evaluation.rule.any_class},
                     {"wanted_precision", evaluation.wanted_precision},
                     {"notes", evaluation.notes}};
    for (const EvalResult& result : evaluation.results)
        json["results"].push_back(json_of(result, evaluation));
    if (evaluation.perfect_circles) json["perfect_circles_by_box_iou"] = json_of(*evaluation.perfect_circles);
    return to_text(json, 2) + "\n";
}

}  // namespace circledet
