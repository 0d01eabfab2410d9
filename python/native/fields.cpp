#include "fields.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace circledet::python {
namespace {

namespace nb = nanobind;

Fields fields_of(const Circle& circle) {
    Fields fields;
    fields["x"] = circle.x;
    fields["y"] = circle.y;
    fields["radius"] = circle.radius;
    return fields;
}

nb::tuple position_of(const Sphere& sphere) {
    const auto& [x, y, z] = sphere.position_mm;
    return nb::make_tuple(x, y, z);
}

Fields fields_of(const Sighting& sighting) {
    Fields fields = fields_of(sighting.circle);
    fields["score"] = sighting.score;
    fields["frame"] = sighting.frame;
    fields["time"] = sighting.time;
    if (sighting.sphere) fields["position_mm"] = position_of(*sighting.sphere);
    return fields;
}

void add_ripeness(Fields& fields, std::optional<double> ripeness, std::optional<RipenessStage> stage) {
    if (ripeness) fields["ripeness"] = *ripeness;
    if (stage) fields["stage"] = stage_name(*stage);
}

void add_sphere(Fields& fields, const std::optional<Sphere>& sphere) {
    if (!sphere) return;
    fields["position_mm"] = position_of(*sphere);
    fields["diameter_mm"] = sphere->diameter_mm;
    fields["visible"] = sphere->visible;
    fields["fit_confidence"] = sphere->confidence;
}

}  // namespace

Fields fields_of(const FruitRecord& record, const std::vector<std::string>& classes) {
    Fields fields = fields_of(record.circle);
    fields["class_name"] = classes.at(record.class_id);
    add_ripeness(fields, record.ripeness, record.stage);
    add_sphere(fields, record.sphere);
    fields["diameter_mm"] = record.diameter_mm;
    fields["id"] = record.id;
    fields["counted"] = record.counted;
    fields["sightings"] = record.sightings;
    fields["first"] = fields_of(record.first);
    fields["last"] = fields_of(record.last);
    fields["best"] = fields_of(record.best);
    return fields;
}

Fields fields_of(const Finding& finding, const std::vector<std::string>& classes) {
    const Detection& detection = finding.detection;
    Fields fields = fields_of(detection.circle);
    fields["score"] = detection.score;
    fields["class_name"] = finding.class_name;
    add_ripeness(fields, detection.ripeness, detection.stage);
    if (finding.diameter_mm) fields["diameter_mm"] = *finding.diameter_mm;
    add_sphere(fields, finding.sphere);
    if (!detection.class_scores.empty()) {
        const nb::dict scores;
        for (std::size_t i = 0; i < detection.class_scores.size(); ++i)
            scores[nb::cast(classes.at(i))] = detection.class_scores[i];
        fields["class_scores"] = scores;
    }
    if (const std::optional<Box>& box = detection.box)
        fields["box"] = nb::make_tuple(box->x0, box->y0, box->x1, box->y1);
    if (finding.id) fields["id"] = *finding.id;
    if (finding.record) fields["track"] = fields_of(*finding.record, classes);
    return fields;
}

}  // namespace circledet::python
