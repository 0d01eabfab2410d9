#include "circledet/finding.hpp"

#include "base/statistics.hpp"

namespace circledet {

std::vector<Finding> findings_of(const std::vector<Detection>& detections,
                                 const std::vector<std::string>& classes) {
    std::vector<Finding> findings;
    findings.reserve(detections.size());
    for (const Detection& each : detections) findings.push_back({each, classes.at(each.class_id)});
    return findings;
}

void locate(std::vector<Finding>& findings, const DepthImage& depth) {
    std::vector<double> diameters;
    for (Finding& each : findings) {
        each.sphere = depth.locate(each.detection.circle);
        each.depth_mm =
            each.sphere ? each.sphere->position_mm[2] : depth.least_depth_mm(each.detection.circle);
        if (each.sphere && each.sphere->confidence > 0.5) diameters.push_back(each.sphere->diameter_mm);
    }
    // Far fruit mostly has no depth at all. But if it looks tiny, it is far, or else far smaller than the
    // rest.
    if (diameters.size() < 3) return;
    const double smallest = 0.7 * quantile(diameters, 0.25);
    for (Finding& each : findings) {
        if (!each.depth_mm) each.depth_mm = depth.depth_for_size_mm(each.detection.circle, smallest);
    }
}

void drop_beyond(std::vector<Finding>& findings, double max_depth_mm) {
    std::erase_if(findings, [&](const Finding& each) { return each.depth_mm > max_depth_mm; });
}

}  // namespace circledet
