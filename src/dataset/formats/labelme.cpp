// LabelMe: a JSON file for each photo.

#include <cmath>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"

namespace circledet {
namespace {

bool recognises(const fs::path& file, std::string_view head) {
    return extension_of(file) == ".json" && (mentions(head, "\"shapes\"") || mentions(head, "\"imagedata\""));
}

RawShape read_geometry(const Json& json) {
    const std::string kind = lower_case(trimmed(as_text(member(json, "shape_type"))));
    const std::vector<double> points = as_numbers(member(json, "points"));
    if (kind == "circle") {
        if (points.size() != 4) throw Error("a circle needs a centre and a point on its rim");
        return circle_shape({points[0], points[1], std::hypot(points[2] - points[0], points[3] - points[1])});
    }
    // A mask's points are the corners of its bounds. Old files have only polygons, and do not say so.
    if (kind.ends_with("rectangle") || kind == "polygon" || kind == "mask" || kind.empty())
        return outline_shape(points);
    refuse_shape(kind);
}

RawShape read_shape(const Json& json) {
    RawShape shape = read_geometry(json);
    shape.name = as_text(member(json, "label"));
    shape.attributes = as_attributes(member(json, "flags"));
    shape.attributes.merge(as_attributes(member(json, "attributes")));
    return shape;
}

RawSet read(const SetFiles& files) {
    RawSet set;
    set.includes_unlabelled = true;
    for (const fs::path& file : files.labels) {
        const Json json = read_json(file);
        RawPhoto photo{.image = as_text(member(json, "imagePath")),
                       .labels = file,
                       .named_after_image = true,
                       .stated = about(file, [&] { return stated_size(json, "imageWidth", "imageHeight"); }),
                       .attributes = as_attributes(member(json, "flags"))};
        int count = 0;
        for (const Json& shape : member(json, "shapes")) {
            set.add_shape(photo, fmt::format("shape {}", ++count), [&] { return read_shape(shape); });
        }
        set.photos.push_back(std::move(photo));
    }
    return set;
}

void write(const Dataset& dataset, const fs::path& folder) {
    for (const Photo& photo : dataset.photos) {
        OrderedJson shapes = OrderedJson::array();
        for (const Label& label : photo.labels) {
            const auto& [x, y, radius] = label.circle;
            // LabelMe keeps keys that it does not know, so the attributes survive editing.
            shapes.push_back(
                {{"label", dataset.classes[label.class_id]},
                 {"points", {{rounded(x, 3), rounded(y, 3)}, {rounded(x + radius, 3), rounded(y, 3)}}},
                 {"group_id", nullptr},
                 {"shape_type", "circle"},
                 {"flags", OrderedJson::object()},
                 {"attributes", attributes_to_write(label, photo)}});
        }
        const OrderedJson json{{"version", "5.0.0"},       {"flags", OrderedJson::object()},
                               {"shapes", shapes},         {"imagePath", photo.file.filename().string()},
                               {"imageData", nullptr},     {"imageHeight", photo.height},
                               {"imageWidth", photo.width}};
        write_file((folder / photo.file).replace_extension(".json"), to_text(json, 2) + "\n");
    }
}

}  // namespace

constinit const Format labelme_format{
    .name = "labelme",
    .recognises = recognises,
    .read = read,
    .photo_folder = [](const std::string& split) { return fs::path(split); },
    .write = write,
    .keeps_circles = true,
    .keeps_attributes = true};

}  // namespace circledet
