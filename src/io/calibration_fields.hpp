#pragma once

#include <string>
#include <vector>

namespace circledet {

/// A key of a calibration file, with its value or all those of its list or matrix.
struct CalibrationField {
    std::string key;
    std::string group;  ///< The key at the top that holds it; empty if it is at the top itself.
    std::vector<std::string> values;
};

/// Every key that has values, at any depth, in YAML, JSON, or OpenCV's own YAML or XML.
std::vector<CalibrationField> calibration_fields(std::string text);

}  // namespace circledet
