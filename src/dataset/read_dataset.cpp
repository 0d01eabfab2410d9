#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "circledet/dataset.hpp"
#include "dataset/assemble.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/xml.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
    return std::ranges::find(extensions, extension_of(file)) != extensions.end();
}

bool may_hold_labels(const fs::path& file) {
    return has_extension(file,
                         {".xml", ".json", ".jsonl", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".data"}) &&
           fs::is_regular_file(file);
}

bool is_archive(const fs::path& file) {
    return has_extension(file, {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"});
}

const Format* format_of(const fs::path& file) {
    std::string head(std::min<std::uintmax_t>(fs::file_size(file), 1U << 16U), '\0');
    std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
    head = lower_case(head);
    const auto found =
        std::ranges::find_if(formats(), [&](const Format* each) { return each->recognises(file, head); });
    return found == formats().end() ? nullptr : *found;
}

/// The files of a set, by what they are.
struct Survey {
    std::map<const Format*, std::vector<fs::path>> recognised;
    std::vector<fs::path> unknown;
};

Survey survey(const std::vector<fs::path>& files) {
    Survey found;
    for (const fs::path& file : files) {
        if (!may_hold_labels(file)) continue;
        const Format* format = format_of(file);
        (format != nullptr ? found.recognised[format] : found.unknown).push_back(file);
    }
    return found;
}

/// Throws the Error for a file that should be sound text of its kind, if it is not.
void check_syntax(const fs::path& file) {
    if (extension_of(file) == ".json") {
        read_json(file);
    } else if (extension_of(file) == ".xml") {
        read_xml(file);
    } else {
        read_text(file);
    }
}

[[noreturn]] void refuse(const fs::path& set, const std::vector<fs::path>& files, const Survey& found) {
    if (const auto archive = std::ranges::find_if(files, is_archive); archive != files.end()) {
        throw Error(archive->string() + ": this is an archive; unpack it, and give the folder");
    }
    for (const fs::path& file : found.unknown) check_syntax(file);
    throw Error(set.string() +
                ": no labels were found. Expected Pascal VOC, COCO, YOLO, LabelMe, CVAT for images, "
                "VIA, JSON Lines of detections, or a CSV with the columns image,x,y,radius");
}

/// A set's format. A CSV or a detections file beside another format's labels is a by-product.
const Format& choose_format(const fs::path& set, Survey& found, std::vector<Problem>& problems) {
    for (const Format* minor : {&jsonl_format, &csv_format}) {
        if (found.recognised.size() < 2 || !found.recognised.contains(minor)) continue;
        for (const fs::path& file : found.recognised.at(minor)) {
            problems.push_back({"unread_file", file, "not read, since the set has labels in another format"});
        }
        found.recognised.erase(minor);
    }
    if (found.recognised.size() > 1) {
        std::set<std::string> examples;
        for (const auto& [format, files] : found.recognised) {
            examples.insert(fmt::format("{} ({})", format->name, files.front().string()));
        }
        throw Error(fmt::format(
            "{}: there are labels in several formats: {}. Give the label file or the folder of one",
            set.string(), fmt::join(examples, ", ")));
    }
    return *found.recognised.begin()->first;
}

/// A label file that is damaged past recognition must not turn its photo into background.
void check_neighbours(const SetFiles& files, const Survey& found, std::vector<Problem>& problems) {
    std::set<std::pair<fs::path, std::string>> places;
    for (const fs::path& file : files.labels) places.emplace(file.parent_path(), extension_of(file));
    for (const fs::path& file : found.unknown) {
        if (extension_of(file) == ".txt" || !places.contains({file.parent_path(), extension_of(file)}))
            continue;
        check_syntax(file);
        problems.push_back({"unread_file", file, "not read, since it holds no labels in this set's format"});
    }
}

/// Labels are often kept in a folder beside the photos, which are then part of the set too.
fs::path root_of(const fs::path& folder) {
    const std::string name = lower_case(folder.filename().string());
    return name == "annotations" || name == "labels" ? folder.parent_path() : folder;
}

fs::path absolute_path(const fs::path& path) {
    const fs::path normal = fs::absolute(path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

/// The files around a label file that was named alone, which may lie anywhere: only readable folders count.
std::vector<fs::path> files_near(const fs::path& root) {
    constexpr int deepest = 3;
    std::vector<fs::path> files;
    std::error_code failure;
    constexpr auto options =
        fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator at(root, options, failure), end; at != end; at.increment(failure)) {
        if (is_hidden(at->path()) || at.depth() >= deepest) at.disable_recursion_pending();
        if (!is_hidden(at->path()) && at->is_regular_file(failure)) files.push_back(at->path());
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace

Dataset read_dataset(const fs::path& set, const ReadOptions& options) {
    if (!fs::exists(set)) throw Error(set.string() + ": no such file or folder");
    const fs::path path = absolute_path(set);
    const bool folder = fs::is_directory(path);
    const std::vector<fs::path> given = folder ? list_files(path) : std::vector{path};
    Survey found = survey(given);
    if (found.recognised.empty()) refuse(set, given, found);

    std::vector<Problem> problems;
    const Format& format = choose_format(set, found, problems);
    SetFiles files{.root = root_of(folder ? path : path.parent_path()),
                   .labels = found.recognised.at(&format)};
    check_neighbours(files, found, problems);
    files.all = files.root == path ? given : files_near(files.root);
    std::ranges::copy_if(options.images.empty() ? files.all : list_files(absolute_path(options.images)),
                         std::back_inserter(files.photos), is_photo_name);

    RawSet raw = format.read(files);
    raw.includes_unlabelled = raw.includes_unlabelled && folder;
    raw.problems.insert(raw.problems.begin(), problems.begin(), problems.end());
    Dataset dataset =
        about(set, [&] { return assemble(std::move(raw), files.root, PhotoFinder(files.photos), options); });
    dataset.format = format.name;
    return dataset;
}

Dataset merge(std::vector<Dataset> sets) {
    if (sets.size() == 1) return std::move(sets[0]);
    Dataset merged;
    std::map<std::string, int> ids;
    for (Dataset& set : sets) {
        merged.format = merged.format.empty() || merged.format == set.format ? set.format : "mixed";
        for (const std::string& name : set.classes) {
            if (ids.try_emplace(name, static_cast<int>(ids.size())).second) merged.classes.push_back(name);
        }
        for (Photo& photo : set.photos) {
            for (Label& label : photo.labels) label.class_id = ids.at(set.classes.at(label.class_id));
            merged.photos.push_back(std::move(photo));
        }
        merged.problems.insert(merged.problems.end(), set.problems.begin(), set.problems.end());
    }
    return merged;
}

}  // namespace circledet
