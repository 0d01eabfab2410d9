#include "report/annotate.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "report/overlay.hpp"
#include "report/palette.hpp"

namespace circledet {
namespace {

/// With more classes than this, the legend leaves out those that are absent.
constexpr std::size_t few_classes = 4;

/// A tracked fruit is shown as all its sightings have voted, so that it does not flicker.
int shown_class(const Finding& finding) {
    return finding.record ? finding.record->class_id : finding.detection.class_id;
}

std::optional<RipenessStage> shown_stage(const Finding& finding) {
    return finding.record ? finding.record->stage : finding.detection.stage;
}

Legend legend_of(const ImageResult& result, const std::vector<std::string>& names,
                 const std::vector<cv::Scalar>& colours) {
    std::vector<int> counts(names.size());
    std::vector<bool> has_stages(names.size(), names.size() == 1 && result.stage_counts);
    std::map<RipenessStage, int> stages;
    for (const Finding& finding : result.findings) {
        ++counts[shown_class(finding)];
        if (const std::optional<RipenessStage> stage = shown_stage(finding)) {
            ++stages[*stage];
            has_stages[shown_class(finding)] = true;
        }
    }
    if (result.stage_counts) stages = *result.stage_counts;
    Legend legend{.fixed = result.frame || result.counts};
    for (std::size_t i = 0; i < names.size(); ++i) {
        const int count = result.counts ? result.counts->at(result.classes[i]) : counts[i];
        if (count == 0 && names.size() > few_classes) continue;
        legend.lines.push_back({fmt::format("{} {}{}", count, names[i], result.counts ? " so far" : ""),
                                has_stages[i] ? std::nullopt : std::optional(colours[i])});
    }
    if (!stages.empty()) {
        for (const RipenessStage stage : all_stages)
            legend.lines.push_back(
                {fmt::format("{} {}", stages[stage], stage_name(stage)), stage_colour(stage)});
    }
    if (result.lacks_marker) legend.lines.push_back({"no marker"});
    return legend;
}

}  // namespace

void annotate(cv::Mat& image, const ImageResult& result, const std::vector<std::string>& names) {
    const double scale = ratio(image.cols, result.width);
    const std::vector<cv::Scalar> colours = class_colours(result.classes);
    std::vector<Mark> marks;
    for (std::size_t i = 0; i < result.findings.size(); ++i) {
        const Finding& finding = result.findings[i];
        const auto& [x, y, radius] = finding.detection.circle;
        const std::optional<RipenessStage> stage = shown_stage(finding);
        Mark& mark = marks.emplace_back(Mark{{x * scale, y * scale, radius * scale},
                                             stage ? stage_colour(*stage) : colours[shown_class(finding)]});
        mark.faint = finding.record && !finding.record->counted;
        // An untracked fruit's number would change from frame to frame.
        if (mark.faint || (result.frame && !finding.id)) continue;
        mark.caption = std::to_string(number_of(result, i));
        if (const std::optional<double> mm = diameter_mm_of(finding))
            mark.detail = fmt::format(": {:.0f} mm", *mm);
    }
    draw_marks(image, marks, legend_of(result, names, colours));
}

}  // namespace circledet
