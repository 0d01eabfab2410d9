#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "circledet/dataset.hpp"
#include "dataset/formats/raw_set.hpp"

namespace circledet {

/// What a reader is given. All paths are absolute.
struct SetFiles {
    std::filesystem::path root;                 ///< The set's folder.
    bool from_folder = false;                   ///< Whether the user named a folder, and not one file.
    std::vector<std::filesystem::path> given;   ///< That file, or those in that folder.
    std::vector<std::filesystem::path> labels;  ///< Those of them that its format recognised.
    std::vector<std::filesystem::path> unread;  ///< Those that are like these by their extension alone.
    std::vector<std::filesystem::path> all;     ///< Every file below the root.
    std::vector<std::filesystem::path>
        photos;                         ///< The photos among them, or those under ReadOptions::images.
    std::set<std::string> photo_stems;  ///< Their stems, folded.
    std::shared_ptr<const std::filesystem::path> scratch;  ///< Set if the files were unpacked from a zip.

    /// Whether a file is named after one of the photos.
    [[nodiscard]] bool has_photo_for(const std::filesystem::path& file) const;
};

/// What a format is told by, all in lower case.
struct Glimpse {
    std::string extension;
    std::string head;  ///< The file's first bytes.
    /// If it begins as JSON, the paths of its first keys, such as "/images/file_name". Lists do not count.
    std::set<std::string, std::less<>> keys;

    /// Whether it has a key of this name at any depth.
    [[nodiscard]] bool has_key_named(std::string_view name) const;
};

/// One label format. Each has a file of its own, and a line in formats().
struct Format {
    std::string_view name;

    bool (*recognises)(const Glimpse& file) = nullptr;
    RawSet (*read)(const SetFiles& files) = nullptr;
    /// Whether a file of this format was written by a detector. It is then read only if it is named itself.
    bool (*holds_results)(const Glimpse& file) = nullptr;

    // The rest is only for formats that can be written.

    /// The folder for a split's photos, within the set. The split may be empty.
    std::filesystem::path (*photo_folder)(const std::string& split) = nullptr;
    /// Writes the labels, and returns remarks. Each Photo::file is relative to its split's photo folder, and
    /// without their extensions they are all different.
    std::vector<std::string> (*write)(const Dataset& dataset, const std::filesystem::path& folder) = nullptr;
    bool keeps_circles = false;
    bool keeps_attributes = false;
};

extern const Format coco_format;
extern const Format csv_format;
extern const Format cvat_format;
extern const Format jsonl_format;
extern const Format label_studio_format;
extern const Format labelme_format;
extern const Format via_format;
extern const Format voc_format;
extern const Format yolo_format;

/// Every format, in the order in which they are asked about a file.
std::span<const Format* const> formats();

/// The photos of each split, under its name.
std::map<std::string, std::vector<const Photo*>> by_split(const Dataset& dataset);

/// A label's attributes, with the marks `difficult`, `iscrowd` and `ignore` among them again.
Attributes attributes_to_write(const Label& label, const Photo& photo);

/// The box for formats that have only boxes: the label's, cut at the frame.
Box box_to_write(const Label& label, const Photo& photo);

inline bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

}  // namespace circledet
