#include "report/tables.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

using Row = std::vector<std::string>;

std::string with_interval(double value, const Interval& interval) {
    return fmt::format("{} ({} to {})", percent(value), percent(interval.low), percent(interval.high));
}

std::string gain(double value, const Interval& interval) {
    return fmt::format("{:+.1f} ({:+.1f} to {:+.1f}){}", 100 * value, 100 * interval.low, 100 * interval.high,
                       interval.low <= 0 && interval.high >= 0 ? " inconclusive" : "");
}

Row with_counts(Row row, const Counts& counts) {
    row.insert(row.end(), {percent(counts.precision()), percent(counts.recall()), percent(counts.f1()),
                           std::to_string(counts.hits), std::to_string(counts.false_alarms),
                           std::to_string(counts.misses)});
    return row;
}

Row with_count_titles(Row row) {
    row.insert(row.end(), {"Precision", "Recall", "F1", "True", "False", "Missed"});
    return row;
}

std::string ap_title(const Evaluation& evaluation) {
    return fmt::format("AP{:.0f}", 100 * evaluation.rule.min_iou);
}

}  // namespace

std::string describe(const Evaluation& evaluation) {
    return fmt::format(
        "Split {}: {}, {}. A match needs {} IoU of {}{}. Figures are in percent, with 95% intervals.",
        evaluation.split, counted(evaluation.images, "photo"), counted(evaluation.objects, "object"),
        evaluation.rule.overlap == Overlap::box ? "box" : "circle", evaluation.rule.min_iou,
        evaluation.rule.any_class ? ", regardless of class" : "");
}

Table comparison_table(const Evaluation& evaluation) {
    Table table{
        {"Detector", "Threshold", "Precision", "Recall", "F1", ap_title(evaluation), "AP", "ms/photo"}};
    for (const EvalResult& result : evaluation.results) {
        Row row{result.name, "-", "-", "-", "-"};
        if (result.threshold) {
            row = {result.name, fmt::format("{:.2f}", *result.threshold), percent(result.counts.precision()),
                   percent(result.counts.recall()), with_interval(result.counts.f1(), result.intervals.f1)};
        }
        row.insert(
            row.end(),
            {with_interval(result.ap.all_points, result.intervals.ap50), percent(result.ap.coco),
             result.milliseconds_per_image ? fmt::format("{:.1f}", *result.milliseconds_per_image) : "-"});
        table.push_back(row);
    }
    return table;
}

Table difference_table(const Evaluation& evaluation) {
    const EvalResult& first = evaluation.results.at(0);
    Table table{{"Against " + first.name + ", paired", ap_title(evaluation), "F1"}};
    for (const EvalResult& result : evaluation.results) {
        if (!result.difference) continue;
        table.push_back({result.name,
                         gain(result.ap.all_points - first.ap.all_points, result.difference->ap50),
                         result.threshold && first.threshold
                             ? gain(result.counts.f1() - first.counts.f1(), result.difference->f1)
                             : "-"});
    }
    return table;
}

Table overlap_table(const Evaluation& evaluation) {
    const std::string ap = ap_title(evaluation);
    Table table{{"By each IoU", ap + " circle", "AP circle", ap + " box", "AP box"}};
    for (const EvalResult& result : evaluation.results) {
        if (!result.ap_by_other_overlap) continue;
        const bool by_box = evaluation.rule.overlap == Overlap::box;
        const AveragePrecision& circle = by_box ? *result.ap_by_other_overlap : result.ap;
        const AveragePrecision& box = by_box ? result.ap : *result.ap_by_other_overlap;
        table.push_back({result.name, percent(circle.all_points), percent(circle.coco),
                         percent(box.all_points), percent(box.coco)});
    }
    if (const auto& perfect = evaluation.perfect_circles) {
        table.push_back({"perfect circles", "-", "-", percent(perfect->all_points), percent(perfect->coco)});
    }
    return table;
}

Table every_class_table(const Evaluation& evaluation) {
    Table table{{"With every class's score", ap_title(evaluation), "AP"}};
    for (const EvalResult& result : evaluation.results) {
        if (const auto& ap = result.ap_with_every_class)
            table.push_back({result.name, percent(ap->all_points), percent(ap->coco)});
    }
    return table;
}

Table threshold_table(const Evaluation& evaluation) {
    Table table{with_count_titles({"Detector", "Choice", "Threshold"})};
    table[0].insert(table[0].end(), {ap_title(evaluation), "F1 on val"});
    for (const EvalResult& result : evaluation.results) {
        if (result.threshold) {
            table.push_back(
                with_counts({result.name, result.threshold_source, fmt::format("{:.2f}", *result.threshold)},
                            result.counts));
            table.back().push_back(percent(result.ap_at_threshold));
            table.back().push_back(result.val_f1 ? percent(*result.val_f1) : "-");
        }
        const std::string wanted = fmt::format("precision {:g} on val", 100 * evaluation.wanted_precision);
        if (const auto& point = result.at_wanted_precision) {
            table.push_back(
                with_counts({"", wanted, fmt::format("{:.2f}", point->threshold)}, point->counts));
        } else if (result.val_sweep) {
            table.push_back({"", wanted, "not reached"});
        }
    }
    return table;
}

Table no_threshold_table(const Evaluation& evaluation) {
    Table table{with_count_titles({"With no threshold"})};
    table[0].push_back(ap_title(evaluation));
    for (const EvalResult& result : evaluation.results) {
        table.push_back(with_counts({result.name}, result.all_predictions));
        table.back().push_back(percent(result.ap.all_points));
    }
    return table;
}

Table ap_table(const Evaluation& evaluation) {
    const std::string name = ap_title(evaluation);
    Table table{{"Detector", name + ", all points", "11 points", "101 points", name + ", any class", "AP75",
                 "AP, IoU 0.5 to 0.95"}};
    for (const EvalResult& result : evaluation.results) {
        table.push_back({result.name, percent(result.ap.all_points), percent(result.ap.points_11),
                         percent(result.ap.points_101), percent(result.any_class.ap.all_points),
                         percent(result.ap.at_75), percent(result.ap.coco)});
    }
    return table;
}

Table error_table(const Evaluation& evaluation) {
    Table table{{"Detector", "Centre, px", "Centre, % of radius", "Radius, px", "Radius, %", "Count a photo",
                 "Count bias"}};
    for (const EvalResult& result : evaluation.results) {
        const auto of_hits = [&](double value) {
            return result.counts.hits > 0 ? fmt::format("{:.1f}", value) : "-";
        };
        table.push_back(
            {result.name, of_hits(result.centre_error), of_hits(100 * result.relative_centre_error),
             of_hits(result.radius_error), of_hits(100 * result.relative_radius_error),
             fmt::format("{:.2f}", result.count_error), fmt::format("{:+.2f}", result.count_bias)});
    }
    return table;
}

Table class_table(const EvalResult& result) {
    Table table{with_count_titles({"Class", "AP50", "AP"})};
    const auto add = [&](const Breakdown& part) {
        const bool present = part.counts.hits + part.counts.misses > 0;
        table.push_back(with_counts(
            {part.name, present ? percent(part.ap.all_points) : "-", present ? percent(part.ap.coco) : "-"},
            part.counts));
    };
    for (const Breakdown& part : result.classes) add(part);
    if (result.classes.size() != 1) add(result.any_class);
    return table;
}

Table confusion_table(const EvalResult& result, const std::vector<std::string>& classes) {
    Table table{{"Labelled \\ detected"}};
    table[0].insert(table[0].end(), classes.begin(), classes.end());
    table[0].emplace_back("(missed)");
    for (std::size_t i = 0; i < result.confusion.size(); ++i) {
        Row& row = table.emplace_back(Row{i < classes.size() ? classes[i] : "(nothing)"});
        for (const int count : result.confusion[i]) row.push_back(std::to_string(count));
    }
    table.back().back() = "-";
    return table;
}

Table slice_table(const Evaluation& evaluation, std::size_t slice) {
    Table table{{"Detector", "Part", "Objects", "Correct", "False", "Missed", ap_title(evaluation)}};
    for (const EvalResult& result : evaluation.results) {
        for (const Breakdown& part : result.slices[slice].parts) {
            const auto& [hits, false_alarms, misses] = part.counts;
            const auto rate = [](int count, int whole) {
                return whole > 0 ? fmt::format("{} ({})", percent(ratio(count, whole)), count) : "-";
            };
            table.push_back({result.name, part.name, std::to_string(hits + misses), rate(hits, hits + misses),
                             rate(false_alarms, hits + false_alarms), rate(misses, hits + misses),
                             hits + misses > 0 ? percent(part.ap.all_points) : "-"});
        }
    }
    return table;
}

std::string summary_table(const Evaluation& evaluation) {
    std::string text =
        (evaluation.set.empty() ? "" : "Set: " + evaluation.set + "\n") + describe(evaluation) + "\n";
    std::vector<Table> tables{comparison_table(evaluation), difference_table(evaluation),
                              overlap_table(evaluation), every_class_table(evaluation),
                              threshold_table(evaluation)};
    // Beside a threshold's figures, these would only look like a failure.
    if (std::ranges::any_of(evaluation.results, [](const EvalResult& result) { return !result.threshold; }))
        tables.push_back(no_threshold_table(evaluation));
    if (evaluation.results.size() == 1 && evaluation.results[0].classes.size() > 1)
        tables.push_back(class_table(evaluation.results[0]));
    for (const Table& table : tables) text += table.size() > 1 ? "\n" + to_plain_text(table) : "";
    return text;
}

}  // namespace circledet
