#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "circledet/dataset.hpp"
#include "dataset/formats/raw_set.hpp"

namespace circledet {

/// What a reader is given.
struct SetFiles {
    std::filesystem::path root;                 ///< The set's folder. All paths are absolute.
    std::vector<std::filesystem::path> labels;  ///< The files that its format recognised.
    std::vector<std::filesystem::path> all;     ///< Every file of the set.
    std::vector<std::filesystem::path> photos;  ///< The photos of the set, or those under --images.
};

/// One label format. Each has a file of its own, and a line in formats().
struct Format {
    std::string_view name;

    /// Whether a file is of this format, from its name and its first bytes, which are in lower case.
    bool (*recognises)(const std::filesystem::path& file, std::string_view head) = nullptr;
    RawSet (*read)(const SetFiles& files) = nullptr;

    // The rest is only for formats that can be written.

    /// The folder for a split's photos, within the set. The split may be empty.
    std::filesystem::path (*photo_folder)(const std::string& split) = nullptr;
    /// Writes the labels. Each Photo::file is relative to `folder`, and the stems are all different.
    void (*write)(const Dataset& dataset, const std::filesystem::path& folder) = nullptr;
    bool keeps_circles = false;
    bool keeps_attributes = false;
};

extern const Format coco_format;
extern const Format csv_format;
extern const Format cvat_format;
extern const Format jsonl_format;
extern const Format labelme_format;
extern const Format via_format;
extern const Format voc_format;
extern const Format yolo_format;

/// Every format, in the order in which they are asked about a file.
std::span<const Format* const> formats();

/// The photos of each split, under its name.
std::map<std::string, std::vector<const Photo*>> by_split(const Dataset& dataset);

/// A label's attributes, with `difficult` among them again.
Attributes attributes_to_write(const Label& label, const Photo& photo);

/// The box for formats that have only boxes: the label's, cut at the frame.
Box box_to_write(const Label& label, const Photo& photo);

inline bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

}  // namespace circledet
