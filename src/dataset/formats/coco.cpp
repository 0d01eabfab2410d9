// COCO: a JSON file for each split, with boxes, polygons, RLE masks or CircleNet's circles.

#include <algorithm>
#include <unordered_map>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"
#include "dataset/formats/rle.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    return file.extension == ".json" &&
           (file.keys.contains("/images/file_name") || file.keys.contains("/annotations/image_id"));
}

Box as_box(const std::vector<double>& v, bool corners) {
    return {v[0], v[1], corners ? v[2] : v[0] + v[2], corners ? v[3] : v[1] + v[3]};
}

Box segmentation_bounds(const Json& segmentation) {
    return segmentation.is_object() ? rle_bounds(segmentation) : outline_shape(as_numbers(segmentation)).box;
}

/// How well a box agrees with the annotation's segmentation or else its area, from 0 to 1.
double agreement(const Box& box, const Json& annotation) {
    const Json& segmentation = member(annotation, "segmentation");
    if (!segmentation.empty()) return box_iou(box, segmentation_bounds(segmentation));
    const double area = annotation.contains("area") ? number_at(annotation, "area") : 0;
    return area > 0 ? std::min(area, box.area()) / std::max(area, box.area()) : 0;
}

/// Whether a file's boxes are two corners, as converters often write them by mistake: all can be, some agree
/// better so with the rest of their annotation, and none agrees worse.
bool holds_corners(const Json& annotations) {
    constexpr double clearly = 0.1;
    bool evidence = false;
    for (const Json& annotation : annotations) {
        try {
            const std::vector<double> box = as_numbers(member(annotation, "bbox"));
            if (box.size() != 4) continue;
            if (box[2] < box[0] || box[3] < box[1]) return false;
            const double as_corners = agreement(as_box(box, true), annotation);
            const double gain = as_corners - agreement(as_box(box, false), annotation);
            if (gain < -clearly) return false;
            evidence = evidence || (gain > clearly && as_corners > 0.7);
        } catch (const Error&) {
            continue;  // Reading it will report it.
        }
    }
    return evidence;
}

/// What a polygon says against the box that was read. A bbox does not need one, so one that is unsound says
/// nothing.
std::string_view doubt_about(const Box& box, const Json& segmentation) {
    try {
        if (!segmentation.is_array() || segmentation.empty()) return "";
        const std::vector<double> points = as_numbers(segmentation);
        if (points.size() < 4) return "";
        const double overlap = box_iou(box, outline_shape(points).box);
        if (points.size() == 4 && overlap > 0.9) {
            return "two points are read as a box's corners; if they are a circle's centre and rim, use the "
                   "LabelMe files that they came from";
        }
        const bool apart = points.size() > 4 && overlap < 0.25;
        return apart ? "the bbox is not around the segmentation; it must be the left, top, width and height"
                     : "";
    } catch (const Error&) {
        return "";
    }
}

RawShape read_outline(const Json& annotation, bool corners) {
    const Json& segmentation = member(annotation, "segmentation");
    const std::vector<double> box = as_numbers(member(annotation, "bbox"));
    if (!box.empty() && box.size() != 4) throw Error("its bbox does not have four numbers");
    if (box.empty() && segmentation.empty()) throw Error("it has neither a bbox nor a segmentation");
    const bool boxed = !box.empty() && ((box[2] != 0 && box[3] != 0) || segmentation.empty());
    // Detectron2's mode 0 is two corners.
    const bool stated = member(annotation, "bbox_mode") == 0;
    RawShape shape = box_shape(boxed ? as_box(box, corners || stated) : segmentation_bounds(segmentation));
    shape.doubt = boxed && corners && !stated
                      ? "the bbox is read as two corners, as its area or outline shows"
                      : doubt_about(shape.box, segmentation);
    return shape;
}

RawShape read_shape(const Json& annotation, bool corners) {
    if (!annotation.contains("circle_center")) return read_outline(annotation, corners);
    const std::vector<double> centre = as_numbers(annotation["circle_center"]);
    if (centre.size() != 2) throw Error("its circle_center does not have two numbers");
    RawShape shape = circle_shape({centre[0], centre[1], number_at(annotation, "circle_radius")});
    if (!member(annotation, "bbox").empty()) shape.box = read_outline(annotation, corners).box;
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
    const bool corners = holds_corners(annotations);
    std::size_t singled = 0;
    for (const Json& annotation : annotations) {
        const std::string place = "annotation " + as_text(member(annotation, "id"));
        const auto photo = photos.find(as_id(member(annotation, "image_id")));
        if (photo == photos.end()) {
            set.problems.push_back(
                {"bad_shape", file, place + " is left out: its image_id is not among the images"});
            continue;
        }
        set.add_shape(set.photos[photo->second], place, [&] {
            const auto name = classes.find(as_id(member(annotation, "category_id")));
            if (name == classes.end()) throw Error("its category_id is not among the categories");
            RawShape shape = read_shape(annotation, corners);
            shape.name = name->second;
            shape.attributes = attributes_of(annotation);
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
    // Captions, panoptic segments and the bare list of a test set's photos come in the same layout.
    const Json& annotations = member(json, "annotations");
    const auto other = [](const Json& each) {
        return each.contains("caption") || each.contains("segments_info");
    };
    if (annotations.is_null() || (!annotations.empty() && std::ranges::all_of(annotations, other))) {
        set.problems.push_back({"unread_file", file, "not read, since it is not about single objects"});
        return;
    }
    std::unordered_map<std::string, std::string> classes;
    for (const Json& category : member(json, "categories")) {
        const std::string name = trimmed(as_text(member(category, "name")));
        const std::string id = as_id(member(category, "id"));
        if (classes.try_emplace(id, name).first->second != name)
            throw Error("two categories have the id \"" + id + "\"");
        set.classes.push_back(name);
        if (int number = 0; absl::SimpleAtoi(id, &number)) set.class_numbers.emplace(number, name);
    }
    std::unordered_map<std::string, std::size_t> photos;
    for (const Json& image : json["images"]) {
        const std::string id = as_id(member(image, "id"));
        if (!photos.emplace(id, set.photos.size()).second)
            throw Error("two images have the id \"" + id + "\"");
        set.photos.push_back({.image = as_text(member(image, "file_name")),
                              .labels = file,
                              .stated = stated_size(image, "width", "height"),
                              .id = id,
                              .attributes = as_attributes(member(image, "attributes"))});
    }
    read_annotations(annotations, photos, classes, file, set);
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
    Attributes attributes = attributes_to_write(label, photo);
    attributes.erase("iscrowd");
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
            {"attributes", attributes}};
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
    // Ids start at 1, since pycocotools miscounts an annotation whose id is 0.
    OrderedJson categories = OrderedJson::array();
    for (const std::string& name : dataset.classes)
        categories.push_back({{"id", categories.size() + 1}, {"name", name}});
    for (const auto& [split, photos] : by_split(dataset)) {
        OrderedJson images = OrderedJson::array();
        OrderedJson annotations = OrderedJson::array();
        for (const Photo* photo : photos) {
            images.push_back({{"id", images.size() + 1},
                              {"file_name", photo->file.generic_string()},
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
    return {};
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
