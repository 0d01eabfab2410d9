#include "circledet/finding.hpp"

namespace circledet {

std::vector<Finding> findings_of(const std::vector<Detection>& detections,
                                 const std::vector<std::string>& classes) {
    std::vector<Finding> findings;
    findings.reserve(detections.size());
    for (const Detection& each : detections) findings.push_back({each, classes.at(each.class_id)});
    return findings;
}

void locate(std::vector<Finding>& findings, const DepthImage& depth) {
    for (Finding& each : findings) {
        each.sphere = depth.locate(each.detection.circle);
        each.depth_mm =
            each.sphere ? each.sphere->position_mm[2] : depth.least_depth_mm(each.detection.circle);
    }
}

void drop_beyond(std::vector<Finding>& findings, double max_depth_mm) {
    std::erase_if(findings, [&](const Finding& each) { return each.depth_mm > max_depth_mm; });
}

}  // namespace circledet
