#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "circledet/pipeline.hpp"

namespace circledet {
namespace {

OrderedJson to_json(const Circle& circle) {
    return {{"x", rounded(circle.x, 2)}, {"y", rounded(circle.y, 2)}, {"radius", rounded(circle.radius, 2)}};
}

void add_ripeness(OrderedJson& item, std::optional<double> ripeness, std::optional<RipenessStage> stage) {
    if (ripeness && stage) item.update({{"ripeness", rounded(*ripeness, 3)}, {"stage", stage_name(*stage)}});
}

void add_sphere(OrderedJson& item, const std::optional<Sphere>& sphere) {
    for (const char* key : {"position_mm", "diameter_mm", "visible", "fit_confidence"}) item[key] = nullptr;
    if (!sphere) return;
    const auto& [x, y, z] = sphere->position_mm;
    item.update({{"position_mm", {rounded(x, 1), rounded(y, 1), rounded(z, 1)}},
                 {"diameter_mm", rounded(sphere->diameter_mm, 1)},
                 {"visible", rounded(sphere->visible, 2)},
                 {"fit_confidence", rounded(sphere->confidence, 2)}});
}

OrderedJson to_json(const FruitRecord& record, const ImageResult& result) {
    OrderedJson item = to_json(record.circle);
    item.update({{"counted", record.counted}, {"class", result.classes.at(record.class_id)}});
    add_ripeness(item, record.ripeness, record.stage);
    // An earlier position would be wrong, as the camera may have moved.
    if (result.has_depth) add_sphere(item, record.last.sphere);
    if (result.has_scale) item["diameter_mm"] = nullptr;
    if (record.diameter_mm) item["diameter_mm"] = rounded(*record.diameter_mm, 1);
    item["sightings"] = record.sightings;
    for (const auto& [name, sighting] :
         {std::pair{"first", &record.first}, {"last", &record.last}, {"best", &record.best}}) {
        item[name + std::string("_frame")] = sighting->frame;
        if (sighting->time) item[name + std::string("_time")] = rounded(sighting->time.value_or(0), 3);
    }
    return item;
}

OrderedJson to_json(const Finding& finding, const ImageResult& result) {
    const Detection& detection = finding.detection;
    OrderedJson item = to_json(detection.circle);
    item.update({{"score", rounded(detection.score, 4)}, {"class", finding.class_name}});
    for (std::size_t i = 0; i < std::min(detection.class_scores.size(), result.classes.size()); ++i)
        item["class_scores"][result.classes[i]] = rounded(detection.class_scores[i], 4);
    if (const std::optional<Box>& box = detection.box)
        item["box"] = {rounded(box->x0, 2), rounded(box->y0, 2), rounded(box->x1, 2), rounded(box->y1, 2)};
    add_ripeness(item, detection.ripeness, detection.stage);
    if (finding.id) item["id"] = *finding.id;
    if (result.has_depth) add_sphere(item, finding.sphere);
    if (result.has_scale) item["diameter_mm"] = nullptr;
    if (finding.diameter_mm) item["diameter_mm"] = rounded(*finding.diameter_mm, 1);
    if (finding.record) item["track"] = to_json(*finding.record, result);
    return item;
}

}  // namespace

std::string to_json_line(const ImageResult& result) {
    OrderedJson line{{"image", result.image}, {"width", result.width}, {"height", result.height}};
    if (result.frame) line.update({{"frame", *result.frame}, {"time", rounded(result.time, 3)}});
    OrderedJson& detections = line["detections"] = OrderedJson::array();
    for (const Finding& finding : result.findings) detections.push_back(to_json(finding, result));
    if (result.counts) line["counts"] = *result.counts;
    if (result.stage_counts) {
        for (const auto& [stage, count] : *result.stage_counts)
            line["stage_counts"][stage_name(stage)] = count;
    }
    return to_text(line);
}

}  // namespace circledet
