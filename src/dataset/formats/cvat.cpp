// CVAT for images 1.1: one XML file for a task or a project.

#include <array>
#include <numbers>
#include <set>

#include "dataset/formats/formats.hpp"
#include "dataset/formats/xml.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    return file.extension == ".xml" &&
           (mentions(file.head, "<annotations>") || mentions(file.head, "<annotations "));
}

RawShape read_geometry(const pugi::xml_node& node) {
    const std::string kind = node.name();
    const auto value = [&](const char* name) { return number(node.attribute(name).value(), name); };
    const double angle = node.attribute("rotation").empty() ? 0 : value("rotation") * std::numbers::pi / 180;
    if (kind == "ellipse")
        return ellipse_shape({value("cx"), value("cy")}, {value("rx"), value("ry")}, angle);
    if (kind == "mask")
        return box_shape(
            {value("left"), value("top"), value("left") + value("width"), value("top") + value("height")});
    if (kind == "box") {
        const RawShape shape =
            outline_shape(std::array{value("xtl"), value("ytl"), value("xbr"), value("ybr")});
        const Box& box = shape.box;
        // A turned box stands for the ellipse inside it.
        return angle == 0 ? shape
                          : ellipse_shape({(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2},
                                          {box.width() / 2, box.height() / 2}, angle);
    }
    if (kind != "polygon") refuse_shape(kind);
    std::vector<double> points;
    for (const std::string& word : words_of(node.attribute("points").value(), ",; "))
        points.push_back(number(word, "a point"));
    return outline_shape(points);
}

Attributes read_attributes(const pugi::xml_node& node) {
    Attributes attributes;
    if (!node.attribute("occluded").empty()) attributes["occluded"] = node.attribute("occluded").value();
    for (const pugi::xml_node& child : node.children("attribute"))
        attributes[child.attribute("name").value()] = child.child_value();
    return attributes;
}

RawPhoto read_image(const pugi::xml_node& image, const fs::path& file, RawSet& set) {
    const auto side = [&](const char* name) { return number(image.attribute(name).as_string("0"), name); };
    RawPhoto photo{.image = image.attribute("name").value(),
                   .labels = file,
                   .stated = {side("width"), side("height")},
                   .split = split_named(image.attribute("subset").value())};
    int count = 0;
    for (const pugi::xml_node& node : image.children()) {
        if (node.name() == std::string("tag")) {
            photo.attributes.merge(read_attributes(node));
            continue;
        }
        set.add_shape(photo, fmt::format("shape {} of {}", ++count, photo.image), [&] {
            RawShape shape = read_geometry(node);
            shape.name = node.attribute("label").value();
            shape.attributes = read_attributes(node);
            if (node.attribute("group_id").as_int() != 0) shape.group = node.attribute("group_id").value();
            return shape;
        });
    }
    join_groups(photo.shapes);
    return photo;
}

RawSet read(const SetFiles& files) {
    RawSet set;
    for (const fs::path& file : files.labels) {
        const pugi::xml_document document = read_xml(file);
        const pugi::xml_node root = document.child("annotations");
        about(file, [&] {
            if (!root.child("track").empty())
                throw Error(R"(this is "CVAT for video"; export as "CVAT for images")");
            for (const pugi::xpath_node& name : root.select_nodes("meta/*/labels/label/name")) {
                set.classes.emplace_back(name.node().child_value());
            }
            for (const pugi::xml_node& image : root.children("image"))
                set.photos.push_back(read_image(image, file, set));
        });
    }
    return set;
}

void write_shape(pugi::xml_node image, const Label& label, const std::string& class_name,
                 Attributes attributes, std::set<std::string>& declared) {
    pugi::xml_node shape = image.append_child(label.crowd ? "box" : "ellipse");
    shape.append_attribute("label") = class_name.c_str();
    const auto occluded = attributes.extract("occluded");
    shape.append_attribute("occluded") = occluded && is_true(occluded.mapped()) ? 1 : 0;
    const auto& [x, y, radius] = label.circle;
    const auto& [x0, y0, x1, y1] = label.box;
    using Values = std::array<std::pair<const char*, double>, 4>;
    for (const auto& [name, value] : label.crowd
                                         ? Values{{{"xtl", x0}, {"ytl", y0}, {"xbr", x1}, {"ybr", y1}}}
                                         : Values{{{"cx", x}, {"cy", y}, {"rx", radius}, {"ry", radius}}})
        shape.append_attribute(name) = coordinate(value).c_str();
    for (const auto& [name, value] : attributes) {
        append_text(shape, "attribute", value).append_attribute("name") = name.c_str();
        declared.insert(name);
    }
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("annotations");
    append_text(root, "version", "1.1");
    pugi::xml_node labels = root.append_child("meta").append_child("task").append_child("labels");
    std::vector<std::set<std::string>> attribute_names(dataset.classes.size());
    int id = 0;
    for (const Photo& photo : dataset.photos) {
        pugi::xml_node image = root.append_child("image");
        image.append_attribute("id") = id++;
        image.append_attribute("name") = photo.file.generic_string().c_str();
        if (!photo.split.empty()) image.append_attribute("subset") = photo.split.c_str();
        image.append_attribute("width") = photo.width;
        image.append_attribute("height") = photo.height;
        for (const Label& label : photo.labels) {
            write_shape(image, label, dataset.classes[label.class_id], attributes_to_write(label, photo),
                        attribute_names[label.class_id]);
        }
    }
    for (std::size_t i = 0; i < dataset.classes.size(); ++i) {
        pugi::xml_node label = labels.append_child("label");
        append_text(label, "name", dataset.classes[i]);
        pugi::xml_node attributes = label.append_child("attributes");
        for (const std::string& name : attribute_names[i]) {
            const pugi::xml_node attribute = attributes.append_child("attribute");
            append_text(attribute, "name", name);
            append_text(attribute, "input_type", "text");
        }
    }
    write_xml(document, folder / "annotations.xml");
    return {
        "in CVAT, make a task of the photos and the classes, and upload annotations.xml to it: importing "
        "into a project drops ellipses"};
}

}  // namespace

constinit const Format cvat_format{.name = "cvat",
                                   .recognises = recognises,
                                   .read = read,
                                   .photo_folder = [](const std::string&) { return fs::path("images"); },
                                   .write = write,
                                   .keeps_circles = true,
                                   .keeps_attributes = true};

}  // namespace circledet
