// LabelMe, and X-AnyLabeling, which extends it: a JSON file for each photo.

#include <cmath>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"
#include "dataset/split_lists.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    return file.extension == ".json" && (file.keys.contains("/shapes") || file.keys.contains("/imagedata"));
}

RawShape read_geometry(const Json& json) {
    const std::string kind = lower_case(trimmed(as_text(member(json, "shape_type"))));
    const std::vector<double> points = as_numbers(member(json, "points"));
    if (kind == "circle") {
        if (points.size() != 4) throw Error("a circle needs a centre and a point on its rim");
        return circle_shape({points[0], points[1], std::hypot(points[2] - points[0], points[3] - points[1])});
    }
    if (kind.ends_with("rectangle") || kind == "rotation") return turned_box_shape(points);
    // A mask's points are the corners of its bounds. Old files have only polygons, and do not say so.
    if (kind == "polygon" || kind == "mask" || kind.empty()) return outline_shape(points);
    refuse_shape(kind);
}

RawShape read_shape(const Json& json) {
    RawShape shape = read_geometry(json);
    shape.name = as_text(member(json, "label"));
    shape.group = as_id(member(json, "group_id"));
    shape.attributes = attributes_of(json);
    return shape;
}

/// The file is read again, so that the photos of a whole set are never in memory together.
std::string embedded_photo(const fs::path& file) {
    std::string bytes;
    if (!absl::Base64Unescape(as_text(member(read_json(file), "imageData")), &bytes))
        throw Error(file.string() + ": its imageData is not Base64");
    return bytes;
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
        if (const Json& data = member(json, "imageData");
            data.is_string() && !data.get_ref<const std::string&>().empty())
            photo.embedded = [file] { return embedded_photo(file); };
        int count = 0;
        for (const Json& shape : member(json, "shapes")) {
            ++count;
            // It cuts a hole into another shape.
            if (member(shape, "label") == "_background_") continue;
            set.add_shape(photo, fmt::format("shape {}", count), [&] { return read_shape(shape); });
        }
        join_groups(photo.shapes);
        set.photos.push_back(std::move(photo));
    }
    apply_split_lists(files, set);
    return set;
}

OrderedJson to_shape(const Label& label, const Photo& photo, const std::string& name) {
    const auto& [x, y, radius] = label.circle;
    const Box ends = label.crowd ? label.box : Box{x, y, x + radius, y};
    // LabelMe keeps keys that it does not know, so the attributes survive editing.
    return {
        {"label", label.any_class ? "__ignore__" : name},
        {"points", {{rounded(ends.x0, 3), rounded(ends.y0, 3)}, {rounded(ends.x1, 3), rounded(ends.y1, 3)}}},
        {"group_id", nullptr},
        {"shape_type", label.crowd ? "rectangle" : "circle"},
        {"flags", OrderedJson::object()},
        {"attributes", attributes_to_write(label, photo)}};
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
    for (const Photo& photo : dataset.photos) {
        OrderedJson shapes = OrderedJson::array();
        for (const Label& label : photo.labels)
            shapes.push_back(to_shape(label, photo, dataset.classes[label.class_id]));
        const OrderedJson json{{"version", "5.0.0"},       {"flags", OrderedJson::object()},
                               {"shapes", shapes},         {"imagePath", photo.file.filename().string()},
                               {"imageData", nullptr},     {"imageHeight", photo.height},
                               {"imageWidth", photo.width}};
        write_file((folder / photo.split / photo.file).replace_extension(".json"), to_text(json, 2) + "\n");
    }
    return {};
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
