#include "pipeline/fruit_table.hpp"

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "report/annotate.hpp"

namespace circledet {
namespace {

std::string position_cells(const std::optional<Sphere>& sphere) {
    if (!sphere) return ",,,";
    const auto& [x, y, z] = sphere->position_mm;
    return fmt::format(",{:.1f},{:.1f},{:.1f}", x, y, z);
}

std::string ripeness_cells(const Detection& detection) {
    if (!detection.ripeness || !detection.stage) return ",,";
    return fmt::format(",{},{}", rounded(*detection.ripeness, 3), stage_name(*detection.stage));
}

std::string fruit_row(const ImageResult& result, std::size_t index, const RunFacts& run) {
    const Finding& finding = result.findings[index];
    const Circle& circle = finding.detection.circle;
    const std::optional<Sphere>& sphere = finding.sphere;
    const std::optional<double> mm = diameter_mm_of(finding);
    std::string row = fmt::format("{},{},{},{},{},{}", csv_text(result.image), rounded(circle.x, 2),
                                  rounded(circle.y, 2), rounded(circle.radius, 2),
                                  csv_text(finding.class_name), rounded(finding.detection.score, 4));
    if (run.has_video) row += result.frame ? fmt::format(",{},{:.3f}", *result.frame, result.time) : ",,";
    if (run.options->track) row += fmt::format(",{}", finding.id.value_or(0));
    if (run.options->depth) row += position_cells(sphere);
    if (run.has_millimetres()) row += mm ? fmt::format(",{:.1f}", *mm) : ",";
    if (run.options->depth)
        row += sphere ? fmt::format(",{:.2f},{:.2f}", sphere->visible, sphere->confidence) : ",,";
    if (run.ripens) row += ripeness_cells(finding.detection);
    // R, pandas and Excel all read TRUE and FALSE as such.
    return row + fmt::format(",{},{},{},{},{}\n", number_of(result, index), 2 * rounded(circle.radius, 2),
                             is_cut_by_frame(circle, result) ? "TRUE" : "FALSE",
                             result.frame ? "" : csv_text(folder_of(result.image)), result.taken);
}

}  // namespace

std::string further_fruit_columns(const RunFacts& run) {
    const auto only = [](bool wanted, const char* columns) { return wanted ? columns : ""; };
    const bool depth = run.options->depth.has_value();
    return fmt::format("{}{}{}{}{}{},number,diameter_px,cut_by_frame,folder,taken\n",
                       only(run.has_video, ",frame,time"), only(run.options->track, ",id"),
                       only(depth, ",x_mm,y_mm,z_mm"), only(run.has_millimetres(), ",diameter_mm"),
                       only(depth, ",visible,fit_confidence"), only(run.ripens, ",ripeness,stage"));
}

std::string fruit_rows(const ImageResult& result, const RunFacts& run) {
    std::string rows;
    for (std::size_t i = 0; i < result.findings.size(); ++i) rows += fruit_row(result, i, run);
    return rows;
}

}  // namespace circledet
