// COCO: a JSON file for each split, with boxes, polygons, RLE masks or CircleNet's circles.

#include <algorithm>
#include <numbers>
#include <unordered_map>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"
#include "dataset/formats/rle.hpp"

namespace circledet {
namespace {

bool recognises(const fs::path& file, std::string_view head) {
    return extension_of(file) == ".json" &&
           (mentions(head, "\"annotations\"") || mentions(head, "\"categories\"") ||
            (mentions(head, "\"images\"") && mentions(head, "\"file_name\"")));
}

RawShape read_outline(const Json& annotation) {
    const Json& segmentation = member(annotation, "segmentation");
    if (const std::vector<double> box = as_numbers(member(annotation, "bbox")); !box.empty()) {
        if (box.size() != 4) throw Error("its bbox does not have four numbers");
        if ((box[2] != 0 && box[3] != 0) || segmentation.empty())
            return box_shape({box[0], box[1], box[0] + box[2], box[1] + box[3]});
    }
    if (segmentation.is_object()) return box_shape(rle_bounds(segmentation));
    if (segmentation.empty()) throw Error("it has neither a bbox nor a segmentation");
    return outline_shape(as_numbers(segmentation));
}

RawShape read_shape(const Json& annotation) {
    if (!annotation.contains("circle_center")) return read_outline(annotation);
    const std::vector<double> centre = as_numbers(annotation["circle_center"]);
    if (centre.size() != 2) throw Error("its circle_center does not have two numbers");
    RawShape shape = circle_shape({centre[0], centre[1], number_at(annotation, "circle_radius")});
    if (!member(annotation, "bbox").empty()) shape.box = read_outline(annotation).box;
    return shape;
}

bool is_crowd_mask(const Json& annotation) {
    return is_true(as_text(member(annotation, "iscrowd"))) && member(annotation, "segmentation").is_object();
}

void read_annotations(const Json& annotations, const std::unordered_map<std::string, std::size_t>& photos,
                      const std::unordered_map<std::string, std::string>& classes, const fs::path& file,
                      RawSet& set) {
    // CVAT marks every mask, and so every ellipse, as a crowd. Its exports give each object an `occluded`.
    const bool only_masks = std::ranges::all_of(annotations, is_crowd_mask);
    std::size_t singled = 0;
    for (const Json& annotation : annotations) {
        const std::string place = "annotation " + as_text(member(annotation, "id"));
        const auto photo = photos.find(as_text(member(annotation, "image_id")));
        if (photo == photos.end()) {
            set.problems.push_back(
                {"bad_shape", file, place + " is left out: its image_id is not among the images"});
            continue;
        }
        set.add_shape(set.photos[photo->second], place, [&] {
            const auto name = classes.find(as_text(member(annotation, "category_id")));
            if (name == classes.end()) throw Error("its category_id is not among the categories");
            RawShape shape = read_shape(annotation);
            shape.name = name->second;
            shape.attributes = as_attributes(member(annotation, "attributes"));
            const bool single =
                is_crowd_mask(annotation) && (only_masks || shape.attributes.contains("occluded"));
            singled += single ? 1 : 0;
            shape.crowd = is_true(as_text(member(annotation, "iscrowd"))) && !single;
            return shape;
        });
    }
    if (singled > 0) {
        set.problems.push_back(
            {"crowd_masks", file,
             counted(singled, "mask") + " marked iscrowd, as CVAT marks ellipses, read as single objects"});
    }
}

void read_file_into(const Json& json, const fs::path& file, RawSet& set) {
    if (!member(json, "images").is_array()) throw Error("a COCO file needs a list of \"images\"");
    std::unordered_map<std::string, std::string> classes;
    for (const Json& category : member(json, "categories")) {
        const std::string name = trimmed(as_text(member(category, "name")));
        classes[as_text(member(category, "id"))] = name;
        set.classes.push_back(name);
        if (member(category, "id").is_number_integer())
            set.class_numbers.emplace(category["id"].get<int>(), name);
    }
    std::unordered_map<std::string, std::size_t> photos;
    for (const Json& image : json["images"]) {
        const std::string id = as_text(member(image, "id"));
        if (!photos.emplace(id, set.photos.size()).second)
            throw Error("two images have the id \"" + id + "\"");
        set.photos.push_back({.image = as_text(member(image, "file_name")),
                              .labels = file,
                              .stated = stated_size(image, "width", "height"),
                              .id = id,
                              .attributes = as_attributes(member(image, "attributes"))});
    }
    read_annotations(member(json, "annotations"), photos, classes, file, set);
}

RawSet read(const SetFiles& files) {
    RawSet set;
    for (const fs::path& file : files.labels) {
        const Json json = read_json(file);
        about(file, [&] { read_file_into(json, file, set); });
    }
    return set;
}

OrderedJson to_annotation(const Label& label, const Photo& photo, std::size_t id, std::size_t image_id) {
    const Box box = box_to_write(label, photo);
    const auto fine = [](double value) { return rounded(value, 3); };
    return {{"id", id},
            {"image_id", image_id},
            {"category_id", label.class_id + 1},
            {"bbox", {fine(box.x0), fine(box.y0), fine(box.width()), fine(box.height())}},
            {"circle_center", {fine(label.circle.x), fine(label.circle.y)}},
            {"circle_radius", fine(label.circle.radius)},
            {"area", fine(box.area())},
            {"segmentation", OrderedJson::array()},
            {"iscrowd", label.crowd ? 1 : 0},
            {"attributes", attributes_to_write(label, photo)}};
}

void write(const Dataset& dataset, const fs::path& folder) {
    // Ids start at 1, since pycocotools miscounts an annotation whose id is 0.
    OrderedJson categories = OrderedJson::array();
    for (const std::string& name : dataset.classes)
        categories.push_back({{"id", categories.size() + 1}, {"name", name}});
    for (const auto& [split, photos] : by_split(dataset)) {
        OrderedJson images = OrderedJson::array();
        OrderedJson annotations = OrderedJson::array();
        for (const Photo* photo : photos) {
            images.push_back({{"id", images.size() + 1},
                              {"file_name", photo->file.filename().string()},
                              {"width", photo->width},
                              {"height", photo->height}});
            for (const Label& label : photo->labels) {
                annotations.push_back(to_annotation(label, *photo, annotations.size() + 1, images.size()));
            }
        }
        const OrderedJson json{{"info", OrderedJson::object()},
                               {"licenses", OrderedJson::array()},
                               {"categories", categories},
                               {"images", images},
                               {"annotations", annotations}};
        write_file(folder / split / "_annotations.coco.json", to_text(json) + "\n");
    }
}

}  // namespace

constinit const Format coco_format{.name = "coco",
                                   .recognises = recognises,
                                   .read = read,
                                   .photo_folder = [](const std::string& split) { return fs::path(split); },
                                   .write = write,
                                   .keeps_circles = true,
                                   .keeps_attributes = true};

}  // namespace circledet
