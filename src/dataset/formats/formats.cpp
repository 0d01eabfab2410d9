#include "dataset/formats/formats.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {

bool SetFiles::has_photo_for(const std::filesystem::path& file) const {
    return photo_stems.contains(folded(stem_of_photo(file)));
}

bool Glimpse::has_key_named(std::string_view name) const {
    return std::ranges::any_of(keys,
                               [&](std::string_view key) { return key.substr(key.rfind('/') + 1) == name; });
}

std::span<const Format* const> formats() {
    static constexpr std::array all{&voc_format,     &cvat_format,  &via_format,
                                    &labelme_format, &jsonl_format, &label_studio_format,
                                    &coco_format,    &yolo_format,  &csv_format};
    return all;
}

std::map<std::string, std::vector<const Photo*>> by_split(const Dataset& dataset) {
    std::map<std::string, std::vector<const Photo*>> splits;
    for (const Photo& photo : dataset.photos) splits[photo.split].push_back(&photo);
    return splits;
}

Attributes attributes_to_write(const Label& label, const Photo& photo) {
    Attributes attributes = label.attributes;
    attributes.insert(photo.attributes.begin(), photo.attributes.end());
    if (label.difficult) attributes["difficult"] = "1";
    if (label.crowd) attributes[label.any_class ? "ignore" : "iscrowd"] = "1";
    return attributes;
}

Box box_to_write(const Label& label, const Photo& photo) {
    return photo.width > 0 ? intersection(label.box, frame_of(photo.width, photo.height)) : label.box;
}

}  // namespace circledet
