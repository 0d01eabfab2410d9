// YOLO: a text file for each photo, with a row of shares of the photo's size for each object.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/yolo_layout.hpp"
#include "dataset/formats/yolo_rows.hpp"
#include "dataset/path_index.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    if (file.extension == ".yaml" || file.extension == ".yml") return describes_a_set(file.head);
    if (file.extension == ".data") return mentions(file.head, "classes") && mentions(file.head, "names");
    return file.extension == ".txt" && holds_yolo_rows(file.head);
}

/// The path with its last folder called `from` called `to`.
fs::path swap_folder(const fs::path& file, const char* from, const char* to) {
    for (fs::path folder = file.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
        if (lower_case(folder.filename().string()) == from)
            return folder.parent_path() / to / file.lexically_relative(folder);
    }
    return file;
}

std::optional<fs::path> labels_of(const fs::path& photo) {
    const fs::path beside = fs::path(photo).replace_extension(".txt");
    std::error_code ignored;
    for (const fs::path& file : {swap_folder(beside, "images", "labels"), beside}) {
        if (photo.is_absolute() && fs::exists(file, ignored)) return file;
    }
    return std::nullopt;
}

/// The files that may be labels. Those around a description that was named alone count as far as its set
/// reaches: other sets may lie beside it.
std::vector<fs::path> candidates(const SetFiles& files, const YoloLayout& layout,
                                 const std::set<fs::path>& claimed) {
    if (files.from_folder || layout.file.empty()) return files.given;
    fs::path top = claimed.empty() ? files.root : claimed.begin()->parent_path();
    for (const auto& [photo, split] : layout.photos) {
        while (!claimed.empty() && photo.is_absolute() &&
               shared_parts(photo, top) < std::ranges::distance(top))
            top = top.parent_path();
    }
    if (!claimed.empty() && !split_named(top.filename()).empty()) top = top.parent_path();
    std::vector<fs::path> near;
    std::ranges::copy_if(files.all, std::back_inserter(near), [&](const fs::path& file) {
        return shared_parts(file, top) == std::ranges::distance(top);
    });
    return near;
}

class YoloReader {
public:
    explicit YoloReader(const SetFiles& files)
        : files_(&files), layout_(read_yolo_layout(files)), lists_(files, layout_.names, layout_.problems) {}

    RawSet read() {
        set_.problems = layout_.problems;
        set_.includes_unlabelled = layout_.photos.empty();
        declare(layout_.names);
        for (const auto& [photo, split] : layout_.photos) {
            if (!split.empty()) set_.listed_splits.insert(split);
            const std::optional<fs::path> labels = labels_of(photo);
            add({.image = photo.string(),
                 .labels = labels.value_or(layout_.file),
                 .split = split,
                 .listed = true,
                 .implied = !labels});
        }
        add_unclaimed();
        if (!numbers_agree_) set_.class_numbers.clear();
        return std::move(set_);
    }

private:
    void declare(const ClassNames& names) {
        if (!declared_.insert(&names).second) return;
        for (const auto& [index, name] : names) {
            set_.classes.push_back(name);
            numbers_agree_ =
                set_.class_numbers.try_emplace(index, name).first->second == name && numbers_agree_;
        }
    }

    void add(RawPhoto photo) {
        photo.normalised = true;
        if (!photo.implied) {
            photo.named_after_image = true;
            claimed_.insert(photo.labels);
            const ClassNames& names = lists_.of(photo.labels);
            declare(names);
            read_yolo_rows(photo, names, layout_.keypoints, set_);
        }
        set_.photos.push_back(std::move(photo));
    }

    /// A text file holds labels if it has rows, if it is named after a photo, or if it is empty and among
    /// labels.
    void add_unclaimed() {
        const std::set<fs::path> recognised(files_->labels.begin(), files_->labels.end());
        std::set<fs::path> photos;
        for (const fs::path& photo : files_->photos) photos.insert(fs::path(photo).replace_extension());
        for (const fs::path& file : candidates(*files_, layout_, claimed_)) {
            if (extension_of(file) != ".txt" || claimed_.contains(file) || lists_.holds(file)) continue;
            const fs::path bare = file.parent_path() / stem_of_photo(file);
            const fs::path photo = swap_folder(bare, "labels", "images");
            const bool in_labels =
                shared_parts(photo, files_->root) == std::ranges::distance(files_->root) && photo != bare;
            const auto holds_rows = [&] {
                const std::string text = trimmed(read_text(file));
                return text.empty() || holds_yolo_rows(text);
            };
            if (recognised.contains(file) || files_->has_photo_for(file) || (in_labels && holds_rows())) {
                add({.image = (photo == bare || photos.contains(bare) ? bare.filename() : photo).string(),
                     .labels = file});
            } else if (in_labels) {
                set_.problems.push_back(
                    {"unread_file", file, "not read: it has no rows, and is named after no photo"});
            }
        }
    }

    const SetFiles* files_;
    YoloLayout layout_;
    ClassLists lists_;
    RawSet set_;
    std::set<fs::path> claimed_;
    std::set<const ClassNames*> declared_;
    bool numbers_agree_ = true;
};

fs::path photo_folder(const std::string& split) {
    return fs::path("images") / (split.empty() ? unsplit_folder : split);
}

/// No split names another's folder. Photos without a split train, as they do here. Ultralytics wants the keys
/// train and val even if they are empty.
std::vector<std::string> write_description(const Dataset& dataset, const fs::path& file) {
    const auto splits = by_split(dataset);
    std::vector<std::string> remarks;
    YAML::Emitter yaml;
    yaml << YAML::BeginMap;
    for (const std::string split : {"train", "val", "test"}) {
        std::vector<std::string> folders;
        if (splits.contains(split)) folders.push_back(photo_folder(split));
        if (split == "train" && splits.contains("")) folders.push_back(photo_folder(""));
        if (folders.empty() && split == "test") continue;
        yaml << YAML::Key << split << YAML::Value;
        if (folders.empty()) {
            yaml << YAML::Null;
            remarks.push_back(fmt::format(
                "the set has no {} split, which Ultralytics needs to train; assign_splits() makes one",
                split));
        } else if (folders.size() == 1) {
            yaml << folders[0];
        } else {
            yaml << YAML::Flow << folders;
        }
    }
    yaml << YAML::Key << "names" << YAML::Value << YAML::BeginMap;
    for (std::size_t i = 0; i < dataset.classes.size(); ++i)
        yaml << YAML::Key << i << YAML::Value << YAML::DoubleQuoted << dataset.classes[i];
    yaml << YAML::EndMap << YAML::EndMap;
    write_file(file, std::string(yaml.c_str()) + "\n");
    return remarks;
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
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
        const fs::path file = swap_folder(photo_folder(photo.split) / photo.file, "images", "labels");
        write_file((folder / file).replace_extension(".txt"), rows);
    }
    return write_description(dataset, folder / "data.yaml");
}

}  // namespace

constinit const Format yolo_format{.name = "yolo",
                                   .recognises = recognises,
                                   .read = [](const SetFiles& files) { return YoloReader(files).read(); },
                                   .photo_folder = photo_folder,
                                   .write = write};

}  // namespace circledet
