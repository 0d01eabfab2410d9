#include "pipeline/tracks_table.hpp"

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "pipeline/cells.hpp"

namespace circledet {

std::string further_track_columns(const RunFacts& run) {
    return fmt::format("{},sightings,first_frame,last_frame,best_frame{},best_image,x,y,radius,score{}{}\n",
                       run.ripens ? ",ripeness,stage" : "",
                       run.has_video ? ",first_time,last_time,best_time" : "",
                       run.has_millimetres() ? ",diameter_mm" : "",
                       run.options->depth ? ",x_mm,y_mm,z_mm,visible,fit_confidence" : "");
}

std::string track_row(const FruitRecord& record, const std::string& sequence, const std::string& best_image,
                      const RunFacts& run) {
    const Sighting& best = record.best;
    std::string row =
        fmt::format("{},{},{}", csv_text(sequence), record.id, csv_text(run.classes.at(record.class_id)));
    if (run.ripens) row += ripeness_cells(record.ripeness, record.stage);
    row += fmt::format(",{},{},{},{}", record.sightings, record.first.frame, record.last.frame, best.frame);
    if (run.has_video) row += cell(record.first.time, 3) + cell(record.last.time, 3) + cell(best.time, 3);
    row += fmt::format(",{},{},{},{},{}", csv_text(best_image), rounded(best.circle.x, 2),
                       rounded(best.circle.y, 2), rounded(best.circle.radius, 2), rounded(best.score, 4));
    if (run.has_millimetres()) row += cell(record.diameter_mm, 1);
    if (run.options->depth) row += position_cells(best.sphere) + clearness_cells(best.sphere);
    return row + "\n";
}

}  // namespace circledet
