#include <functional>

#include <fmt/format.h>

#include "base/folder_lock.hpp"
#include "circledet/evaluate.hpp"
#include "report/metrics_json.hpp"
#include "report/mistakes.hpp"
#include "report/tables.hpp"

namespace circledet {
namespace {

Plot curve_plot(std::string name, std::string title) {
    return {.name = std::move(name),
            .title = std::move(title),
            .x_label = "recall",
            .y_label = "precision",
            .x_max = 1,
            .y_max = 1};
}

Plot f1_plot(std::string name, std::string title) {
    return {.name = std::move(name),
            .title = std::move(title),
            .x_label = "threshold",
            .y_label = "F1",
            .x_max = 1,
            .y_max = 1};
}

/// At most about a thousand points of a curve, with both of its ends.
Series curve_series(std::string name, const Curve& curve) {
    Series series{std::move(name)};
    const std::size_t step = curve.size() / 1000 + 1;
    for (std::size_t i = 0; i < curve.size(); ++i) {
        if (i % step == 0 || i + 1 == curve.size())
            series.points.emplace_back(curve[i].recall, curve[i].precision);
    }
    return series;
}

Series sweep_series(std::string name, const Sweep& sweep,
                    const std::function<double(const Counts&)>& figure) {
    Series series{std::move(name)};
    for (int percent = 0; percent <= 100; ++percent) {
        const Counts& counts = sweep.at(percent);
        // Precision has no value once nothing is predicted.
        if (counts.hits + counts.false_alarms > 0)
            series.points.emplace_back(percent / 100.0, figure(counts));
    }
    return series;
}

std::vector<Plot> result_plots(const EvalResult& result, std::size_t number) {
    Plot figures{.name = fmt::format("{}-threshold", number),
                 .title = "Precision, recall and F1",
                 .x_label = "threshold",
                 .y_label = "score",
                 .x_max = 1,
                 .y_max = 1,
                 .series = {sweep_series("precision", result.sweep, &Counts::precision),
                            sweep_series("recall", result.sweep, &Counts::recall),
                            sweep_series("F1", result.sweep, &Counts::f1)}};
    if (result.val_sweep) figures.series.push_back(sweep_series("F1 on val", *result.val_sweep, &Counts::f1));
    const Plot counts{.name = fmt::format("{}-counts", number),
                      .title = "True and false detections",
                      .x_label = "threshold",
                      .y_label = "count",
                      .x_max = 1,
                      .y_max = 2.0 * (result.counts.hits + result.counts.misses),
                      .series = {sweep_series("true", result.sweep, &Counts::hits),
                                 sweep_series("false", result.sweep, &Counts::false_alarms),
                                 sweep_series("missed", result.sweep, &Counts::misses)}};
    if (result.classes.size() < 2) return {figures, counts};
    Plot classes = curve_plot(fmt::format("{}-classes", number), "Precision and recall by class");
    for (const Breakdown& part : result.classes)
        classes.series.push_back(curve_series(part.name, part.curve));
    return {figures, counts, classes};
}

/// How each threshold was chosen, and what it leaves of the curve: the benchmark paper's Figures 9 and 12.
std::vector<Plot> threshold_plots(const Evaluation& evaluation) {
    std::vector plots{f1_plot("f1-threshold-val", "F1 on val"),
                      curve_plot("precision-recall-kept", "Precision and recall down to the threshold")};
    for (const EvalResult& result : evaluation.results) {
        if (result.val_sweep)
            plots[0].series.push_back(sweep_series(result.name, *result.val_sweep, &Counts::f1));
        if (!result.threshold) continue;
        Curve kept = result.any_class.curve;
        std::erase_if(kept,
                      [lowest = *result.threshold](const CurvePoint& point) { return point.score < lowest; });
        plots[1].series.push_back(curve_series(result.name, kept));
    }
    std::erase_if(plots, [](const Plot& plot) { return plot.series.empty(); });
    return plots;
}

void add_comparison(Page& page, const Evaluation& evaluation) {
    page.add_text(describe(evaluation));
    page.add_contents();
    page.add_table("comparison", comparison_table(evaluation));
    if (evaluation.results.size() > 1) page.add_table("differences", difference_table(evaluation));
    for (const std::string& note : evaluation.notes) page.add_text("Note: " + note + ".");
}

void add_figures(Page& page, const Evaluation& evaluation) {
    page.add_heading("Curves");
    Plot curves =
        curve_plot("precision-recall", evaluation.classes.size() > 1 ? "Precision and recall, any class"
                                                                     : "Precision and recall");
    Plot f1 = f1_plot("f1-threshold", "F1");
    for (const EvalResult& result : evaluation.results) {
        curves.series.push_back(curve_series(result.name, result.any_class.curve));
        f1.series.push_back(sweep_series(result.name, result.sweep, &Counts::f1));
    }
    page.add_plots({curves, f1});

    page.add_heading("Thresholds");
    page.add_text("A threshold is never chosen on the photos that are scored here.");
    if (const Table table = threshold_table(evaluation); table.size() > 1)
        page.add_table("thresholds", table);
    page.add_plots(threshold_plots(evaluation));
    page.add_text(
        "With no threshold even the weakest guesses count, so a low precision is to be expected. The recall "
        "is "
        "the most that any threshold can give.");
    page.add_table("no-threshold", no_threshold_table(evaluation));
    page.add_heading("Average precision");
    page.add_table("ap", ap_table(evaluation));
    if (const Table table = every_class_table(evaluation); table.size() > 1) {
        page.add_text(
            "Above, each fruit is one result of one class. Below, it stands once for every class, with that "
            "class's score, as in the AP that most other detectors report.");
        page.add_table("every-class", table);
    }
    if (evaluation.perfect_circles) {
        page.add_text(
            "Each IoU favours its own shape. Perfect circles are the labels' own, and show how much box IoU "
            "costs any circle.");
        page.add_table("overlaps", overlap_table(evaluation));
    }
    page.add_heading("Mean errors of position, size and count");
    page.add_table("errors", error_table(evaluation));
}

void add_slices(Page& page, const Evaluation& evaluation) {
    page.add_heading("Slices");
    page.add_text(
        "Correct and missed are shares of the objects, and false is a share of the detections. Counts are in "
        "brackets.");
    const std::vector<Slice>& slices = evaluation.results.at(0).slices;
    for (std::size_t s = 0; s < slices.size(); ++s) {
        page.add_subheading(fmt::format("By {} ({})", slices[s].name, slices[s].source));
        page.add_text(slices[s].method);
        if (slices[s].parts.empty()) continue;
        const std::string id = slices[s].name.substr(slices[s].name.find(' ') + 1);
        page.add_table("slice-" + id, slice_table(evaluation, s));
        std::vector<Plot> plots;
        for (const EvalResult& result : evaluation.results) {
            Plot& plot =
                plots.emplace_back(curve_plot(fmt::format("{}-{}", plots.size() + 1, id), result.name));
            for (const Breakdown& part : result.slices[s].parts)
                plot.series.push_back(curve_series(part.name, part.curve));
        }
        page.add_plots(plots);
    }
}

}  // namespace

void write_report(const Evaluation& evaluation, const std::filesystem::path& folder) {
    const FolderLock lock(folder);
    Page page(evaluation.set.empty() ? "Evaluation" : "Evaluation on " + evaluation.set, folder);
    page.attach("metrics.json", to_json(evaluation));
    add_comparison(page, evaluation);
    add_mistakes(page, evaluation);
    add_figures(page, evaluation);
    add_slices(page, evaluation);
    std::size_t number = 0;
    for (const EvalResult& result : evaluation.results) {
        page.add_heading(result.name);
        page.add_table(fmt::format("classes-{}", ++number), class_table(result));
        page.add_plots(result_plots(result, number));
        page.add_subheading("Confusion matrix");
        page.add_table(fmt::format("confusion-{}", number), confusion_table(result, evaluation.classes));
    }
    page.write("report.html");
}

}  // namespace circledet
