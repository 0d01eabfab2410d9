#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "dataset/formats/formats.hpp"
#include "dataset/formats/yolo_names.hpp"

namespace circledet {

/// The folder of the photos that have no split, in the sets that we write.
inline constexpr std::string_view unsplit_folder = "all";

/// What Ultralytics' data.yaml or Darknet's obj.data says about a YOLO set.
struct YoloLayout {
    std::filesystem::path file;  ///< Empty if the set has neither.
    ClassNames names;
    bool keypoints = false;  ///< Rows go on with keypoints after the box.
    /// Each photo that it lists, with its split, which may be empty. One that was not found has its stated
    /// path.
    std::vector<std::pair<std::filesystem::path, std::string>> photos;
    std::vector<Problem> problems;
};

/// Whether the start of a YAML file, in lower case, is that of a data.yaml.
bool describes_a_set(const std::string& head);

/// Paths are followed as they are stated. Where they lead nowhere, as another machine's do, their ends are
/// looked for beside the file. Runs nothing in it.
YoloLayout read_yolo_layout(const SetFiles& files);

}  // namespace circledet
