#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "dataset/formats/formats.hpp"

namespace YAML {
class Node;
}

namespace circledet {

using ClassNames = std::map<int, std::string>;

/// A text file with a name on each line.
ClassNames read_class_names(const std::filesystem::path& file);
/// The `names` of a data.yaml: a list, or a map from numbers.
ClassNames as_class_names(const YAML::Node& names);

/// Which names a YOLO label file's numbers stand for. LabelImg writes a list into each folder, in the order
/// in which the classes were first used there.
class ClassLists {
public:
    /// `described` are the names in the set's data.yaml or obj.data, which outrank any list.
    ClassLists(const SetFiles& files, ClassNames described, std::vector<Problem>& problems);

    /// Whether the file is one of the lists.
    [[nodiscard]] bool holds(const std::filesystem::path& file) const { return lists_.contains(file); }

    /// The list in the file's folder or the nearest one above; or else the nearest beside. Empty if there is
    /// none. Throws Error if two that differ are as near.
    [[nodiscard]] const ClassNames& of(const std::filesystem::path& labels) const;

private:
    ClassNames described_;
    std::map<std::filesystem::path, ClassNames> lists_;
    /// By folder: the lists in it, and those anywhere below it. Each has the first, and one that differs if
    /// any does.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> in_, below_;
};

}  // namespace circledet
