#include "dataset/formats/formats.hpp"

#include <array>

#include "io/image.hpp"

namespace circledet {

std::span<const Format* const> formats() {
    static constexpr std::array all{&voc_format,   &cvat_format, &via_format,  &labelme_format,
                                    &jsonl_format, &coco_format, &yolo_format, &csv_format};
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
    return attributes;
}

Box box_to_write(const Label& label, const Photo& photo) {
    return photo.width > 0 ? intersection(label.box, frame_of(photo.width, photo.height)) : label.box;
}

}  // namespace circledet
