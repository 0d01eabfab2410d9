#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "circledet/pipeline.hpp"

namespace circledet {

std::string to_json_line(const ImageResult& result) {
    OrderedJson line{{"image", result.image}, {"width", result.width}, {"height", result.height}};
    if (result.frame) line.update({{"frame", *result.frame}, {"time", rounded(result.time, 3)}});
    OrderedJson detections = OrderedJson::array();
    for (const Finding& finding : result.findings) {
        const Detection& detection = finding.detection;
        const Sphere* sphere = finding.sphere ? &*finding.sphere : nullptr;
        const Box* box = detection.box ? &*detection.box : nullptr;
        OrderedJson item{{"x", rounded(detection.circle.x, 2)},
                         {"y", rounded(detection.circle.y, 2)},
                         {"radius", rounded(detection.circle.radius, 2)},
                         {"score", rounded(detection.score, 4)},
                         {"class", finding.class_name}};
        for (std::size_t i = 0; i < std::min(detection.class_scores.size(), result.classes.size()); ++i)
            item["class_scores"][result.classes[i]] = rounded(detection.class_scores[i], 4);
        if (box != nullptr)
            item["box"] = {rounded(box->x0, 2), rounded(box->y0, 2), rounded(box->x1, 2),
                           rounded(box->y1, 2)};
        if (finding.id) item["id"] = finding.id.value_or(0);
        if (result.has_depth) item["position_mm"] = item["diameter_mm"] = nullptr;
        if (sphere != nullptr) {
            const auto& [position, diameter] = *sphere;
            item["position_mm"] = {rounded(position[0], 1), rounded(position[1], 1), rounded(position[2], 1)};
            item["diameter_mm"] = rounded(diameter, 1);
        }
        detections.push_back(std::move(item));
    }
    line["detections"] = std::move(detections);
    if (result.counts) line["counts"] = *result.counts;
    return to_text(line);
}

}  // namespace circledet
