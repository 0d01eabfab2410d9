#include "dataset/formats/yolo_layout.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A folder or a list file that a description names for a split.
struct Entry {
    std::string split;
    fs::path prefix;  ///< Ultralytics' `path`.
    fs::path stated;
};

std::optional<fs::path> if_there(const fs::path& path) {
    const fs::path normal = path.lexically_normal();
    std::error_code ignored;
    if (!fs::exists(normal, ignored)) return std::nullopt;
    return normal.has_filename() ? normal : normal.parent_path();
}

/// `stated` from `base`, if it is there. A zip is whole in itself, so no path leads out of one.
std::optional<fs::path> as_stated(const fs::path& base, const fs::path& stated, const SetFiles& files) {
    const std::optional<fs::path> place = if_there(base / stated);
    return place && files.scratch && !place->string().starts_with(files.root.string()) ? std::nullopt : place;
}

/// The place below `base` that ends as `stated` does, for as many parts as possible.
std::optional<fs::path> by_ending(const fs::path& base, const fs::path& stated) {
    for (auto first = stated.begin(); first != stated.end(); ++first) {
        if (*first == "/" || *first == ".." || first->empty()) continue;
        for (const char* spelling : {"", "val", "valid", "validation"}) {
            fs::path place = base;
            for (auto part = first; part != stated.end(); ++part) {
                place /= *spelling != '\0' && !part->has_extension() && split_named(part->string()) == "val"
                             ? spelling
                             : *part;
            }
            if (auto found = if_there(place)) return found;
        }
        // A missing "test/images" must not become the set's own "images".
        if (!split_named(first->string()).empty()) break;
    }
    return std::nullopt;
}

std::optional<fs::path> locate(const fs::path& base, const fs::path& stated, const SetFiles& files) {
    const std::optional<fs::path> place = as_stated(base, stated, files);
    return place ? place : by_ending(base, stated);
}

std::vector<Entry> read_yaml(const std::string& text, YoloLayout& layout) {
    const YAML::Node root = YAML::Load(text);
    if (!root.IsMap()) throw Error("expected keys such as train, val and names");
    layout.names = as_class_names(root["names"]);
    layout.keypoints = root["kpt_shape"].IsDefined();
    const fs::path prefix = portable_path(root["path"].IsDefined() ? root["path"].Scalar() : "");
    std::vector<Entry> entries;
    for (const auto& item : root) {
        const std::string split = split_named(item.first.Scalar());
        const auto add = [&](const YAML::Node& node) {
            if (!split.empty() && node.IsScalar() && !node.Scalar().empty())
                entries.push_back({split, prefix, portable_path(node.Scalar())});
        };
        add(item.second);
        if (item.second.IsSequence()) std::ranges::for_each(item.second, add);
    }
    return entries;
}

std::vector<Entry> read_darknet(const std::string& text, const SetFiles& files, YoloLayout& layout) {
    std::vector<Entry> entries;
    for (const std::string& line : lines_of(text)) {
        const std::size_t equals = line.find('=');
        if (equals == std::string::npos || line.starts_with('#')) continue;
        const std::string key = trimmed(line.substr(0, equals));
        const fs::path value = portable_path(trimmed(line.substr(equals + 1)));
        if (!split_named(key).empty()) entries.push_back({split_named(key), "", value});
        if (const auto names = locate(layout.file.parent_path(), value, files); names && key == "names")
            layout.names = read_class_names(*names);
    }
    return entries;
}

/// The splits that name each folder or list.
std::map<fs::path, std::set<std::string>> find_places(const std::vector<Entry>& entries,
                                                      const SetFiles& files, YoloLayout& layout) {
    const fs::path folder = layout.file.parent_path();
    const auto report = [&](const char* kind, const Entry& entry, const std::string& what) {
        layout.problems.push_back(
            {kind, layout.file,
             fmt::format("{} names {}, {}", entry.split, (entry.prefix / entry.stated).string(), what)});
    };
    std::map<fs::path, std::set<std::string>> places;
    std::map<fs::path, fs::path> named_as;
    std::vector<std::pair<const Entry*, std::optional<fs::path>>> stale;
    for (const Entry& entry : entries) {
        std::optional<fs::path> own = by_ending(folder, entry.stated);
        if (!own) own = by_ending(folder, (entry.prefix / entry.stated).lexically_normal());
        const std::optional<fs::path> stated = as_stated(folder, entry.prefix / entry.stated, files);
        if (!stated) {
            stale.emplace_back(&entry, own);
            continue;
        }
        // Roboflow writes ../train/images for the set's own train/images.
        const bool roboflow =
            own && entry.stated == ".." / own->lexically_relative(folder) && entry.prefix.empty();
        if (own && own != stated && (roboflow || !entry.prefix.empty() || entry.stated.is_absolute())) {
            report("doubtful_split", entry,
                   fmt::format("which could be two places; {} is read, and not {}",
                               (roboflow ? *own : *stated).string(), (roboflow ? *stated : *own).string()));
        }
        places[roboflow ? *own : *stated].insert(entry.split);
        named_as.emplace(roboflow ? *own : *stated, entry.stated);
    }
    const bool others_hold = !places.empty();
    for (const auto& [entry, own] : stale) {
        // What another entry names cannot stand in for this one.
        if (!own || named_as.try_emplace(*own, entry->stated).first->second != entry->stated) {
            report("missing_split", *entry, "which is not there");
            continue;
        }
        if (others_hold)
            report("doubtful_split", *entry, "which is not there; " + own->string() + " is read");
        places[*own].insert(entry->split);
    }
    return places;
}

/// A place that train shares has no split of its own. One that val shares with test is val, unless it is
/// named for test.
std::string split_of(const fs::path& place, const std::set<std::string>& splits) {
    if (splits.contains("train"))
        return splits.size() > 1 || place.filename() == unsplit_folder ? "" : "train";
    if (splits.size() == 1) return *splits.begin();
    const fs::path name = place.filename() == "images" ? place.parent_path().filename() : place.filename();
    return split_named(name) == "test" ? "test" : "val";
}

std::vector<fs::path> photos_at(const fs::path& place, const fs::path& folder, const SetFiles& files) {
    std::vector<fs::path> photos;
    if (fs::is_directory(place)) {
        std::ranges::copy_if(list_files(place), std::back_inserter(photos), is_photo_name);
        return photos;
    }
    for (const std::string& line : lines_of(read_text(place))) {
        if (line.empty()) continue;
        const fs::path stated = portable_path(line);
        std::optional<fs::path> found = locate(place.parent_path(), stated, files);
        if (!found) found = locate(folder, stated, files);
        photos.push_back(found.value_or(stated));
    }
    return photos;
}

/// A photo in the lists of two splits stays in the one that is held out further.
void add_photos(const std::map<fs::path, std::set<std::string>>& places, const SetFiles& files,
                YoloLayout& layout) {
    const std::map<std::string, int> rank{{"", 0}, {"train", 1}, {"val", 2}, {"test", 3}};
    std::map<fs::path, std::size_t> known;
    std::size_t repeats = 0;
    for (const auto& [place, splits] : places) {
        const std::string split = split_of(place, splits);
        for (const fs::path& photo : photos_at(place, layout.file.parent_path(), files)) {
            const auto [at, fresh] = known.try_emplace(photo, layout.photos.size());
            std::string& kept =
                (fresh ? layout.photos.emplace_back(photo, split) : layout.photos[at->second]).second;
            repeats += kept != split ? 1 : 0;
            if (rank.at(split) > rank.at(kept)) kept = split;
        }
    }
    if (repeats == 0) return;
    layout.problems.push_back(
        {"leak", layout.file,
         counted(repeats, "photo") + " listed for two splits, and kept only in the later"});
}

fs::path find_description(const SetFiles& files) {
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
    return found.empty() ? fs::path() : found[0];
}

}  // namespace

bool describes_a_set(const std::string& head) {
    // By lines, so that a file with a fault in it is refused and not passed over.
    std::set<std::string> keys;
    for (const std::string& line : lines_of(head)) {
        const std::vector<std::string> words = words_of(line.substr(0, line.find(':')), " \t\"'{");
        if (words.size() != 1 || !mentions(line, ":")) continue;
        const std::string split = split_named_alone(words[0]);
        keys.insert(split.empty() ? words[0] : split);
    }
    const bool splits = keys.contains("train") || keys.contains("val") || keys.contains("test");
    return (splits && (mentions(head, "names") || keys.contains("nc"))) ||
           (keys.contains("train") && keys.contains("val") && mentions(head, "images"));
}

YoloLayout read_yolo_layout(const SetFiles& files) {
    YoloLayout layout{.file = find_description(files)};
    if (layout.file.empty()) return layout;
    const std::string text = read_text(layout.file);
    const std::vector<Entry> entries = about(layout.file, [&] {
        return extension_of(layout.file) == ".data" ? read_darknet(text, files, layout)
                                                    : read_yaml(text, layout);
    });
    add_photos(find_places(entries, files, layout), files, layout);
    return layout;
}

}  // namespace circledet
