#include "dataset/formats/yolo_layout.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A descriptor's entries: each split's folders or list files.
using Entries = std::vector<std::pair<std::string, std::string>>;

/// The place below `base` that ends as `stated` does, for as many parts as possible; or else `stated` itself.
std::optional<fs::path> locate(const fs::path& base, const fs::path& stated) {
    const auto exists = [](const fs::path& path) {
        std::error_code ignored;
        return fs::exists(path, ignored);
    };
    for (auto first = stated.begin(); first != stated.end(); ++first) {
        if (*first == "/" || *first == ".." || first->empty()) continue;
        for (const char* spelling : {"", "val", "valid", "validation"}) {
            fs::path place = base;
            for (auto part = first; part != stated.end(); ++part) {
                place /= *spelling != '\0' && !part->has_extension() && split_named(part->string()) == "val"
                             ? spelling
                             : *part;
            }
            if (exists(place)) return place.lexically_normal();
        }
        // A missing "test/images" must not become the set's own "images".
        if (!split_named(first->string()).empty()) break;
    }
    return exists(base / stated) ? std::optional((base / stated).lexically_normal()) : std::nullopt;
}

std::map<int, std::string> read_names(const fs::path& file) {
    std::map<int, std::string> names;
    for (const std::string& line : lines_of(read_text(file))) {
        if (!line.empty()) names.emplace(static_cast<int>(names.size()), line);
    }
    return names;
}

Entries read_yaml(const std::string& text, const fs::path& folder, YoloLayout& layout) {
    const YAML::Node root = YAML::Load(text);
    if (!root.IsMap()) throw Error("expected keys such as train, val and names");
    const YAML::Node names = root["names"];
    for (const auto& item : names) {
        const int index = names.IsMap() ? item.first.as<int>() : static_cast<int>(layout.names.size());
        layout.names[index] =
            trimmed((names.IsMap() ? item.second : static_cast<const YAML::Node&>(item)).as<std::string>());
    }
    layout.keypoints = root["kpt_shape"].IsDefined();
    const fs::path prefix = portable_path(root["path"].as<std::string>(""));
    Entries entries;
    for (const auto& item : root) {
        const std::string split = split_named(item.first.Scalar());
        const auto add = [&](const YAML::Node& node) {
            if (split.empty() || !node.IsScalar() || node.Scalar().empty()) return;
            const fs::path entry = portable_path(node.Scalar());
            entries.emplace_back(
                split, (locate(folder, entry) ? entry : (prefix / entry).lexically_normal()).string());
        };
        add(item.second);
        if (item.second.IsSequence()) std::ranges::for_each(item.second, add);
    }
    return entries;
}

Entries read_darknet(const std::string& text, const fs::path& folder, YoloLayout& layout) {
    Entries entries;
    for (const std::string& line : lines_of(text)) {
        const std::size_t equals = line.find('=');
        if (equals == std::string::npos || line.starts_with('#')) continue;
        const std::string key = trimmed(line.substr(0, equals));
        const fs::path value = portable_path(trimmed(line.substr(equals + 1)));
        if (!split_named(key).empty()) entries.emplace_back(split_named(key), value.string());
        if (const auto names = locate(folder, value); names && key == "names")
            layout.names = read_names(*names);
    }
    return entries;
}

std::vector<fs::path> photos_at(const fs::path& place, const fs::path& folder) {
    std::vector<fs::path> photos;
    if (fs::is_directory(place)) {
        std::ranges::copy_if(list_files(place), std::back_inserter(photos), is_photo_name);
        return photos;
    }
    for (const std::string& line : lines_of(read_text(place))) {
        if (line.empty()) continue;
        const fs::path stated = portable_path(line);
        photos.push_back(
            locate(place.parent_path(), stated).value_or(locate(folder, stated).value_or(stated)));
    }
    return photos;
}

std::optional<fs::path> find_descriptor(const SetFiles& files) {
    std::vector<fs::path> found;
    std::ranges::copy_if(files.labels, std::back_inserter(found),
                         [](const fs::path& file) { return extension_of(file) != ".txt"; });
    // Roboflow's Darknet export and CVAT's may come with both kinds.
    if (std::ranges::any_of(found, [](const fs::path& file) { return extension_of(file) != ".data"; })) {
        std::erase_if(found, [](const fs::path& file) { return extension_of(file) == ".data"; });
    }
    if (found.size() > 1)
        throw Error(fmt::format("both {} and {} describe a set; give one of them", found[0].string(),
                                found[1].string()));
    return found.empty() ? std::nullopt : std::optional(found[0]);
}

}  // namespace

YoloLayout read_yolo_layout(const SetFiles& files) {
    YoloLayout layout;
    if (const std::optional<fs::path> descriptor = find_descriptor(files)) {
        const std::string text = read_text(*descriptor);
        const fs::path folder = descriptor->parent_path();
        const auto reader = extension_of(*descriptor) == ".data" ? read_darknet : read_yaml;
        std::map<fs::path, std::string> places;
        for (const auto& [split, entry] : about(*descriptor, [&] { return reader(text, folder, layout); })) {
            if (const std::optional<fs::path> place = locate(folder, entry)) {
                const auto [known, fresh] = places.emplace(*place, split);
                if (!fresh && known->second != split) known->second.clear();
            } else {
                layout.problems.push_back({"missing_split", *descriptor,
                                           fmt::format("{} names {}, which is not there", split, entry)});
            }
        }
        for (const auto& [place, split] : places) {
            for (const fs::path& photo : photos_at(place, folder)) layout.photos.emplace_back(photo, split);
        }
    }
    for (const fs::path& file : files.all) {
        const bool holds_names = file.filename() == "classes.txt" || extension_of(file) == ".names" ||
                                 extension_of(file) == ".labels";
        if (layout.names.empty() && holds_names) layout.names = read_names(file);
    }
    return layout;
}

std::string to_data_yaml(const Dataset& dataset) {
    const auto splits = by_split(dataset);
    YAML::Emitter yaml;
    yaml << YAML::BeginMap;
    // Ultralytics needs both train and val, so a set that lacks one names another split's folder again.
    for (const std::string split : {"train", "val", "test"}) {
        if (splits.empty() || (split == "test" && !splits.contains(split))) continue;
        const Photo& any = *(splits.contains(split) ? splits.at(split) : splits.rbegin()->second).front();
        const bool borrowed = !splits.contains(split) && splits.contains("train");
        yaml << YAML::Key << split << YAML::Value
             << (borrowed ? "images/train" : any.file.parent_path().generic_string());
    }
    yaml << YAML::Key << "names" << YAML::Value << YAML::BeginMap;
    for (std::size_t i = 0; i < dataset.classes.size(); ++i)
        yaml << YAML::Key << i << YAML::Value << YAML::DoubleQuoted << dataset.classes[i];
    yaml << YAML::EndMap << YAML::EndMap;
    return std::string(yaml.c_str()) + "\n";
}

}  // namespace circledet
