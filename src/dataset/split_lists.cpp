#include "dataset/split_lists.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/path_index.hpp"

namespace circledet {
namespace {

/// The first list to name a photo keeps it. The last two are no one split's: they take what is left.
constexpr std::array<std::string_view, 5> precedence{"test", "val", "train", "trainval", "default"};

struct List {
    fs::path file;
    fs::path base;  ///< The folder whose photos it is about.
    std::string kind;
    bool plain = false;  ///< It is named for its split alone.
    std::vector<std::string> names;
};

/// The folder that a list in this place is about; empty if this is no place for one.
fs::path base_of(const fs::path& file) {
    const auto name = [](const fs::path& folder) { return lower_case(folder.filename().string()); };
    fs::path folder = file.parent_path();
    if (name(folder) == "main") folder = folder.parent_path();
    const bool holds_lists =
        name(folder) == "imagesets" || name(folder) == "sets" || name(folder) == "splits";
    return holds_lists && extension_of(file) == ".txt" ? folder.parent_path() : fs::path();
}

std::string kind_of(const std::string& stem) {
    if (mentions(stem, "train") && mentions(stem.substr(stem.find("train")), "val")) return "trainval";
    if (stem == "default") return stem;
    if (std::string split = split_named(stem); !split.empty()) return split;
    const bool suffixed = stem.ends_with("set") || stem.ends_with("list");
    return suffixed ? split_named(stem.substr(0, stem.size() - (stem.ends_with("set") ? 3 : 4))) : "";
}

/// Lists such as cat_train.txt say of each photo whether it shows a cat.
bool is_for_classification(const List& list) {
    return mentions(list.file.stem().string(), "_") &&
           std::ranges::all_of(list.names, [](const std::string& line) {
               return line.ends_with(" 1") || line.ends_with(" -1") || line.ends_with(" 0");
           });
}

std::vector<List> read_lists(const SetFiles& files, std::vector<Problem>& problems) {
    std::vector<List> lists;
    std::set<std::pair<fs::path, std::string>> plain;
    for (const fs::path& file : files.all) {
        const std::string stem = lower_case(file.stem().string());
        List list{.file = file, .base = base_of(file), .kind = kind_of(stem)};
        if (shared_parts(list.base, files.root) < std::ranges::distance(files.root) || stem == "all")
            continue;
        list.names = lines_of(read_text(file));
        std::erase(list.names, "");
        if (is_for_classification(list)) continue;
        list.plain = words_of(stem, " _-.").size() == 1;
        if (list.plain) plain.emplace(list.base, list.kind);
        lists.push_back(std::move(list));
    }
    std::erase_if(lists, [&](const List& list) {
        const bool second = !list.plain && plain.contains({list.base, list.kind});
        if (!list.kind.empty() && !second) return false;
        problems.push_back({"unread_file", list.file,
                            list.kind.empty() ? "not read: its name gives no split"
                                              : "not read: another list is named for this split alone"});
        return true;
    });
    std::ranges::stable_sort(lists, {},
                             [](const List& list) { return std::ranges::find(precedence, list.kind); });
    return lists;
}

}  // namespace

void apply_split_lists(const SetFiles& files, RawSet& set) {
    const std::vector<List> lists = read_lists(files, set.problems);
    if (lists.empty()) return;
    std::vector<fs::path> labelled;
    labelled.reserve(set.photos.size());
    for (const RawPhoto& photo : set.photos) labelled.push_back(fs::path(photo.labels).replace_extension());
    const PathIndex index(labelled);
    std::map<std::pair<fs::path, fs::path>, std::size_t> unlabelled;

    const auto entry_for = [&](const List& list, const fs::path& name) -> RawPhoto& {
        const int depth = static_cast<int>(std::ranges::distance(list.base));
        const PathIndex::Match match = index.nearest(
            name, list.base, [&](std::size_t i) { return shared_parts(labelled[i], list.base) == depth; });
        if (match.files.size() == 1) return set.photos[match.files[0]];
        const auto [entry, fresh] = unlabelled.try_emplace({list.base, name}, set.photos.size());
        if (fresh) set.photos.push_back({.image = name.string(), .labels = list.file, .implied = true});
        return set.photos[entry->second];
    };
    for (const List& list : lists) {
        const bool takes_the_rest = list.kind == "trainval" || list.kind == "default";
        const std::string split = list.kind == "trainval" ? "train" : list.kind;
        for (const std::string& line : list.names) {
            // CVAT puts quotes around a name with spaces.
            const bool quoted = line.size() > 2 && line.starts_with('"') && line.ends_with('"');
            RawPhoto& photo = entry_for(list, portable_path(quoted ? line.substr(1, line.size() - 2) : line));
            if (!photo.listed) {
                photo.listed = true;
                if (split == "default") continue;
                photo.split = split;
                set.listed_splits.insert(split);
            } else if (!takes_the_rest && photo.split != split) {
                set.problems.push_back(
                    {"leak", list.file,
                     fmt::format("{} is listed for {} too, and is kept only there", line, photo.split)});
            }
        }
    }
    set.includes_unlabelled = set.includes_unlabelled && set.listed_splits.empty();
}

}  // namespace circledet
