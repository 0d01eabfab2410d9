// Pascal VOC: an XML file for each photo, and perhaps lists of names in ImageSets/Main.

#include <array>
#include <set>

#include "dataset/formats/formats.hpp"
#include "dataset/formats/xml.hpp"
#include "dataset/split_lists.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    return file.extension == ".xml" &&
           (mentions(file.head, "<annotation>") || mentions(file.head, "<annotation "));
}

RawShape read_geometry(const pugi::xml_node& object) {
    const pugi::xml_node turned = object.child("robndbox");  // From roLabelImg.
    const pugi::xml_node box = turned.empty() ? object.child("bndbox") : turned;
    const auto value = [&](const char* name) { return number(box.child_value(name), name); };
    if (!turned.empty())
        return ellipse_shape({value("cx"), value("cy")}, {value("w") / 2, value("h") / 2}, value("angle"));
    RawShape shape = outline_shape(std::array{value("xmin"), value("ymin"), value("xmax"), value("ymax")});
    if (value("xmax") < value("xmin") || value("ymax") < value("ymin"))
        shape.doubt =
            "xmax or ymax is below its minimum; they are read as corners, not as a width and a height";
    return shape;
}

RawShape read_object(const pugi::xml_node& object) {
    RawShape shape = read_geometry(object);
    shape.name = object.child_value("name");
    for (const pugi::xml_node& child : object.children()) {
        const std::string key = child.name();
        const std::string value = child.child_value();
        if (key != "name" && !value.empty() && value != "Unspecified") shape.attributes[key] = value;
    }
    for (const pugi::xml_node& attribute : object.child("attributes").children("attribute")) {
        shape.attributes[attribute.child_value("name")] = attribute.child_value("value");
    }
    return shape;
}

RawPhoto read_annotation(const fs::path& file, RawSet& set) {
    const pugi::xml_document document = read_xml(file);
    const pugi::xml_node root = document.child("annotation");
    const auto side = [&](const char* name) {
        const std::string text = root.child("size").child_value(name);
        return text.empty() ? 0 : about(file, [&] { return number(text, name); });
    };
    RawPhoto photo{.image = root.child_value("filename"),
                   .labels = file,
                   .named_after_image = true,
                   .stated = {side("width"), side("height")}};
    if (photo.image.empty()) photo.image = file.stem().string();
    int count = 0;
    for (const pugi::xml_node& object : root.children("object")) {
        set.add_shape(photo, fmt::format("object {}", ++count), [&] { return read_object(object); });
    }
    return photo;
}

RawSet read(const SetFiles& files) {
    RawSet set;
    set.includes_unlabelled = true;
    std::set<std::string> names;
    for (const fs::path& file : files.labels) {
        RawPhoto photo = read_annotation(file, set);
        for (const RawShape& shape : photo.shapes) names.insert(shape.name);
        set.photos.push_back(std::move(photo));
    }
    set.classes.assign(names.begin(), names.end());
    apply_split_lists(files, set);
    return set;
}

void write_object(pugi::xml_node object, const Label& label, const Photo& photo) {
    Attributes attributes = attributes_to_write(label, photo);
    // TensorFlow's reader needs the pose, as it does the folder.
    const auto pose = attributes.extract("pose");
    append_text(object, "pose", pose && !pose.mapped().empty() ? pose.mapped() : "Unspecified");
    for (const char* flag : {"truncated", "occluded", "difficult"}) {
        const auto entry = attributes.extract(flag);
        // VOC has no crowds; other tools ignore a difficult object in the same way.
        const bool set =
            (entry && is_true(entry.mapped())) || (label.crowd && flag == std::string("difficult"));
        append_text(object, flag, set ? "1" : "0");
    }
    const Box box = box_to_write(label, photo);
    const pugi::xml_node corners = object.append_child("bndbox");
    append_text(corners, "xmin", coordinate(box.x0));
    append_text(corners, "ymin", coordinate(box.y0));
    append_text(corners, "xmax", coordinate(box.x1));
    append_text(corners, "ymax", coordinate(box.y1));
    if (attributes.empty()) return;
    pugi::xml_node list = object.append_child("attributes");
    for (const auto& [name, value] : attributes) {
        const pugi::xml_node attribute = list.append_child("attribute");
        append_text(attribute, "name", name);
        append_text(attribute, "value", value);
    }
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
    const std::string own_name =
        as_utf8(fs::weakly_canonical(fs::absolute(folder) / "JPEGImages").parent_path().filename(), '_');
    std::map<std::string, std::string> lists;
    for (const Photo& photo : dataset.photos) {
        pugi::xml_document document;
        pugi::xml_node root = document.append_child("annotation");
        append_text(root, "folder", own_name);
        append_text(root, "filename", photo.file.generic_string());
        const pugi::xml_node size = root.append_child("size");
        append_text(size, "width", std::to_string(photo.width));
        append_text(size, "height", std::to_string(photo.height));
        append_text(size, "depth", "3");
        for (const Label& label : photo.labels) {
            const pugi::xml_node object = root.append_child("object");
            append_text(object, "name", dataset.classes[label.class_id]);
            write_object(object, label, photo);
        }
        const std::string stem = fs::path(photo.file).replace_extension().generic_string();
        write_xml(document, folder / "Annotations" / (stem + ".xml"));
        // CVAT has this name for the photos of no split.
        lists[photo.split.empty() ? "default" : photo.split] += stem + "\n";
    }
    for (const auto& [split, names] : lists)
        write_file(folder / "ImageSets" / "Main" / (split + ".txt"), names);
    return {};
}

}  // namespace

constinit const Format voc_format{.name = "voc",
                                  .recognises = recognises,
                                  .read = read,
                                  .photo_folder = [](const std::string&) { return fs::path("JPEGImages"); },
                                  .write = write,
                                  .keeps_attributes = true};

}  // namespace circledet
