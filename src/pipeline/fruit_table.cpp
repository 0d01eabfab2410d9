#include "pipeline/fruit_table.hpp"

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "pipeline/cells.hpp"
#include "report/annotate.hpp"

namespace circledet {
namespace {

std::string fruit_row(const ImageResult& result, std::size_t index, const RunFacts& run) {
    const Finding& finding = result.findings[index];
    const Circle& circle = finding.detection.circle;
    const std::optional<Sphere>& sphere = finding.sphere;
    std::string row = fmt::format("{},{},{},{},{},{}", csv_text(result.image), rounded(circle.x, 2),
                                  rounded(circle.y, 2), rounded(circle.radius, 2),
                                  csv_text(finding.class_name), rounded(finding.detection.score, 4));
    if (run.has_video) row += result.frame ? fmt::format(",{},{:.3f}", *result.frame, result.time) : ",,";
    if (run.options->track) row += fmt::format(",{}", finding.id.value_or(0));
    if (run.options->depth) row += position_cells(sphere);
    if (run.has_millimetres()) row += cell(diameter_mm_of(finding), 1);
    if (run.options->depth) row += clearness_cells(sphere);
    if (run.ripens) row += ripeness_cells(finding.detection.ripeness, finding.detection.stage);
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
