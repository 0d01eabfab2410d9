// YOLO: a text file for each photo, with a row of shares of the photo's size for each object.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/yolo_layout.hpp"

namespace circledet {
namespace {

bool holds_rows(std::string_view head) {
    if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
    const std::vector<std::string> lines = words_of(head.substr(0, 4096), "\r\n");
    const auto first =
        std::ranges::find_if(lines, [](const std::string& line) { return !trimmed(line).empty(); });
    const std::vector<std::string> words =
        first == lines.end() ? std::vector<std::string>{} : words_of(*first);
    return words.size() >= 5 && to_number(words[0]) && to_number(words[1]);
}

bool recognises(const fs::path& file, std::string_view head) {
    const std::string extension = extension_of(file);
    if (extension == ".yaml" || extension == ".yml")
        return mentions(head, "names") &&
               (mentions(head, "train") || mentions(head, "val") || mentions(head, "test"));
    if (extension == ".data") return mentions(head, "classes") && mentions(head, "names");
    return extension == ".txt" && holds_rows(head);
}

/// The path with its last folder called `from` called `to`.
fs::path swap_folder(const fs::path& file, const char* from, const char* to) {
    for (fs::path folder = file.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
        if (lower_case(folder.filename().string()) == from)
            return folder.parent_path() / to / file.lexically_relative(folder);
    }
    return file;
}

fs::path labels_of(const fs::path& photo) {
    const fs::path beside = fs::path(photo).replace_extension(".txt");
    std::error_code ignored;
    const fs::path apart = swap_folder(beside, "images", "labels");
    return !fs::exists(apart, ignored) && fs::exists(beside, ignored) ? beside : apart;
}

RawShape read_row(const std::string& line, const YoloLayout& layout) {
    std::vector<double> row;
    for (const std::string& word : words_of(line)) row.push_back(number(word, "each value"));
    if (row.size() < 5) throw Error("expected a class, then cx cy w h or a polygon");
    // A sixth value is a detector's confidence.
    if (row.size() == 6 || layout.keypoints) row.resize(5);
    const std::span<const double> values = std::span(row).subspan(1);
    if (std::ranges::max(values) > 2)
        throw Error("its coordinates must be shares of the photo's size, from 0 to 1, not pixels");
    const int index =
        row[0] >= 0 && row[0] < 1e6 && row[0] == std::floor(row[0]) ? static_cast<int>(row[0]) : -1;
    if (index < 0 || (!layout.names.empty() && !layout.names.contains(index))) {
        throw Error(fmt::format("the class {} is not among the set's names", row[0]));
    }
    RawShape shape =
        row.size() > 5
            ? outline_shape(values)
            : box_shape({row[1] - row[3] / 2, row[2] - row[4] / 2, row[1] + row[3] / 2, row[2] + row[4] / 2});
    shape.name = layout.names.empty() ? std::to_string(index) : layout.names.at(index);
    return shape;
}

void add_photo(RawPhoto photo, const YoloLayout& layout, RawSet& set) {
    photo.normalised = true;
    std::error_code ignored;
    const std::vector<std::string> lines =
        lines_of(fs::exists(photo.labels, ignored) ? read_text(photo.labels) : "");
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (lines[i].empty() || lines[i].starts_with('#')) continue;
        set.add_shape(photo, fmt::format("line {}", i + 1), [&] { return read_row(lines[i], layout); });
    }
    set.photos.push_back(std::move(photo));
}

RawSet read(const SetFiles& files) {
    const YoloLayout layout = read_yolo_layout(files);
    RawSet set;
    set.class_numbers = layout.names;
    set.problems = layout.problems;
    for (const auto& [index, name] : layout.names) set.classes.push_back(name);
    set.includes_unlabelled = layout.photos.empty();

    std::set<fs::path> claimed;
    for (const auto& [photo, split] : layout.photos) {
        if (photo.is_relative()) continue;  // Not found. Its labels come below, and --images may find it.
        set.lists_training = set.lists_training || split == "train";
        add_photo(
            {.image = photo.string(), .labels = *claimed.insert(labels_of(photo)).first, .split = split},
            layout, set);
    }
    std::map<std::string, std::string> split_by_stem;
    for (const auto& [photo, split] : layout.photos) {
        if (photo.is_relative()) split_by_stem[photo.stem().string()] = split;
    }
    const std::set<fs::path> recognised(files.labels.begin(), files.labels.end());
    for (const fs::path& file : files.all) {
        const fs::path photo = swap_folder(file, "labels", "images").replace_extension(".jpg");
        const bool in_labels = photo.parent_path() != file.parent_path() &&
                               file.filename() != "classes.txt" &&
                               file.lexically_relative(files.root).has_parent_path();
        if (extension_of(file) != ".txt" || claimed.contains(file) ||
            !(recognised.contains(file) || in_labels))
            continue;
        const auto listed = split_by_stem.extract(file.stem().string());
        add_photo({.image = photo.string(), .labels = file, .split = listed ? listed.mapped() : ""}, layout,
                  set);
    }
    for (const auto& [stem, split] : split_by_stem)
        set.photos.push_back({.image = stem, .labels = files.labels[0], .split = split});
    return set;
}

void write(const Dataset& dataset, const fs::path& folder) {
    for (const Photo& photo : dataset.photos) {
        if (photo.width == 0)
            throw Error(photo.file.filename().string() +
                        ": YOLO needs the photo's size, and the photo is missing");
        std::string rows;
        for (const Label& label : photo.labels) {
            const Box box = box_to_write(label, photo);
            rows += fmt::format("{} {:.7f} {:.7f} {:.7f} {:.7f}\n", label.class_id,
                                (box.x0 + box.x1) / 2 / photo.width, (box.y0 + box.y1) / 2 / photo.height,
                                box.width() / photo.width, box.height() / photo.height);
        }
        write_file(folder / swap_folder(photo.file, "images", "labels").replace_extension(".txt"), rows);
    }
    write_file(folder / "data.yaml", to_data_yaml(dataset));
}

}  // namespace

constinit const Format yolo_format{
    .name = "yolo",
    .recognises = recognises,
    .read = read,
    .photo_folder =
        [](const std::string& split) { return fs::path("images") / (split.empty() ? "all" : split); },
    .write = write};

}  // namespace circledet
