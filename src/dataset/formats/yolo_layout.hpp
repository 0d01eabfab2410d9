#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "dataset/formats/formats.hpp"

namespace circledet {

/// What Ultralytics' data.yaml, Darknet's obj.data or LabelImg's classes.txt says about a YOLO set.
struct YoloLayout {
    std::map<int, std::string> names;
    bool keypoints = false;  ///< Rows go on with keypoints after the box.
    /// Each photo that it lists, with its split. The split is empty if several name the photo's folder or
    /// list.
    std::vector<std::pair<std::filesystem::path, std::string>> photos;
    std::vector<Problem> problems;
};

/// Paths in these files are mostly another machine's, so only their ends are trusted. Runs nothing in them.
YoloLayout read_yolo_layout(const SetFiles& files);

std::string to_data_yaml(const Dataset& dataset);

}  // namespace circledet
