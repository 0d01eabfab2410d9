#include "dataset/formats/yolo_names.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

/// The names in a file that is a class list by its own name; nothing for any other.
std::optional<ClassNames> listed_in(const fs::path& file, const SetFiles& files) {
    const std::string name = lower_case(file.filename().string());
    if (name == "data.yaml" || name == "dataset.yaml") {
        if (std::ranges::find(files.labels, file) != files.labels.end()) return std::nullopt;
        const std::string text = read_text(file);
        return about(file, [&] {
            const YAML::Node root = YAML::Load(text);
            return root.IsMap() ? as_class_names(root["names"]) : ClassNames();
        });
    }
    const bool list = name == "classes.txt" || name.ends_with(".names") || name.ends_with(".labels");
    return list && !files.has_photo_for(file) ? std::optional(read_class_names(file)) : std::nullopt;
}

}  // namespace

ClassNames read_class_names(const fs::path& file) {
    ClassNames names;
    for (const std::string& line : lines_of(read_text(file))) {
        if (!line.empty()) names.emplace(static_cast<int>(names.size()), line);
    }
    return names;
}

ClassNames as_class_names(const YAML::Node& names) {
    ClassNames found;
    for (const auto& item : names) {
        const int index = names.IsMap() ? item.first.as<int>() : static_cast<int>(found.size());
        found[index] =
            trimmed((names.IsMap() ? item.second : static_cast<const YAML::Node&>(item)).as<std::string>());
    }
    return found;
}

ClassLists::ClassLists(const SetFiles& files, ClassNames described, std::vector<Problem>& problems)
    : described_(std::move(described)) {
    for (const fs::path& file : files.all) {
        if (!described_.empty() && extension_of(file) == ".yaml") continue;
        std::optional<ClassNames> listed = listed_in(file, files);
        if (!listed) continue;
        ClassNames& names = *listed;
        if (names.empty()) {
            problems.push_back({"unread_file", file, "not read, since it names no classes"});
            continue;
        }
        // A list that only stops early gives no number another name.
        if (!described_.empty() && files.from_folder && !std::ranges::includes(described_, names)) {
            problems.push_back(
                {"unread_file", file,
                 "not read: the set's description has other names, or another order, and is used"});
        }
        const auto note = [&](std::vector<fs::path>& known) {
            if (known.empty() || (known.size() == 1 && lists_.at(known[0]) != names)) known.push_back(file);
        };
        note(in_[file.parent_path()]);
        for (fs::path folder = file.parent_path(); folder.has_filename(); folder = folder.parent_path())
            note(below_[folder]);
        lists_.emplace(file, std::move(names));
    }
}

const ClassNames& ClassLists::of(const fs::path& labels) const {
    if (!described_.empty()) return described_;
    for (const auto* lists : {&in_, &below_}) {
        for (fs::path folder = labels.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
            const auto found = lists->find(folder);
            if (found == lists->end()) continue;
            const std::vector<fs::path>& files = found->second;
            if (files.size() == 1) return lists_.at(files[0]);
            throw Error(
                fmt::format("{}: its classes could be those of {} or of {}, which differ; put the one right "
                            "list beside it",
                            labels.string(), files[0].string(), files[1].string()));
        }
    }
    return described_;
}

}  // namespace circledet
