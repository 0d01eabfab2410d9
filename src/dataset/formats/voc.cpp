// Pascal VOC: an XML file for each photo, and perhaps lists of names in ImageSets/Main.

#include <array>
#include <set>

#include "dataset/formats/formats.hpp"
#include "dataset/formats/xml.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

bool recognises(const fs::path& file, std::string_view head) {
    return extension_of(file) == ".xml" && (mentions(head, "<annotation>") || mentions(head, "<annotation "));
}

RawShape read_object(const pugi::xml_node& object) {
    const auto corner = [&](const char* name) {
        return number(object.child("bndbox").child_value(name), name);
    };
    RawShape shape =
        outline_shape(std::array{corner("xmin"), corner("ymin"), corner("xmax"), corner("ymax")});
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

/// The split of each name in the lists, by the folder that holds Annotations and ImageSets.
using SplitLists = std::map<std::pair<fs::path, std::string>, std::string>;

void read_list(const fs::path& file, const fs::path& base, const std::string& split, SplitLists& lists,
               RawSet& set) {
    for (const std::string& line : lines_of(read_text(file))) {
        if (line.empty()) continue;
        fs::path name = portable_path(line);
        if (is_photo_name(name)) name.replace_extension();
        const auto [entry, fresh] = lists.try_emplace({base, name.string()}, split.empty() ? "train" : split);
        if (fresh || split.empty() || entry->second == split) continue;
        set.problems.push_back(
            {"leak", file,
             fmt::format("{} is listed for {} too, and is kept only there", line, entry->second)});
    }
}

SplitLists read_lists(const std::vector<fs::path>& files, RawSet& set) {
    SplitLists lists;
    // The first list to name a photo keeps it. The last is trainval.txt, whose name is no one split's.
    for (const std::string split : {"test", "val", "train", ""}) {
        for (const fs::path& file : files) {
            if (extension_of(file) != ".txt") continue;
            const fs::path folder = file.parent_path();
            const fs::path sets = folder.filename() == "Main" ? folder.parent_path() : folder;
            const std::string stem = lower_case(file.stem().string());
            // Lists such as cat_train.txt are for classification.
            const bool wanted =
                split.empty() ? stem == "trainval" : split_named(stem) == split && !mentions(stem, "_");
            if (wanted && sets.filename() == "ImageSets")
                read_list(file, sets.parent_path(), split, lists, set);
        }
    }
    return lists;
}

/// Takes the photo's entry out of the lists, and returns its split.
std::string take_split(SplitLists& lists, const fs::path& labels) {
    for (fs::path folder = labels.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
        const fs::path name = labels.lexically_relative(folder).replace_extension();
        for (const fs::path& key : {name, name.filename()}) {
            if (auto entry = lists.extract({folder.parent_path(), key.string()})) return entry.mapped();
        }
    }
    return "";
}

RawSet read(const SetFiles& files) {
    RawSet set;
    SplitLists lists = read_lists(files.all, set);
    set.includes_unlabelled = lists.empty();
    set.lists_training =
        std::ranges::any_of(lists, [](const auto& entry) { return entry.second == "train"; });
    std::set<std::string> names;
    for (const fs::path& file : files.labels) {
        RawPhoto photo = read_annotation(file, set);
        if (!set.includes_unlabelled) photo.split = take_split(lists, file);
        for (const RawShape& shape : photo.shapes) names.insert(shape.name);
        set.photos.push_back(std::move(photo));
    }
    // A name that is listed but has no XML file is a photo of nothing.
    for (const auto& [key, split] : lists) {
        set.photos.push_back({.image = key.second,
                              .labels = key.first / "Annotations" / (key.second + ".xml"),
                              .named_after_image = true,
                              .split = split});
    }
    set.classes.assign(names.begin(), names.end());
    return set;
}

void write_object(pugi::xml_node object, const Label& label, const Photo& photo) {
    Attributes attributes = attributes_to_write(label, photo);
    for (const char* flag : {"truncated", "occluded", "difficult"}) {
        const auto entry = attributes.extract(flag);
        // VOC has no crowds; a difficult object is ignored in the same way.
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

void write(const Dataset& dataset, const fs::path& folder) {
    std::map<std::string, std::string> lists;
    for (const Photo& photo : dataset.photos) {
        pugi::xml_document document;
        pugi::xml_node root = document.append_child("annotation");
        append_text(root, "filename", photo.file.filename().string());
        const pugi::xml_node size = root.append_child("size");
        append_text(size, "width", std::to_string(photo.width));
        append_text(size, "height", std::to_string(photo.height));
        append_text(size, "depth", "3");
        for (const Label& label : photo.labels) {
            const pugi::xml_node object = root.append_child("object");
            append_text(object, "name", dataset.classes[label.class_id]);
            write_object(object, label, photo);
        }
        const std::string stem = photo.file.stem().string();
        write_xml(document, folder / "Annotations" / (stem + ".xml"));
        if (!photo.split.empty()) lists[photo.split] += stem + "\n";
    }
    for (const auto& [split, names] : lists)
        write_file(folder / "ImageSets" / "Main" / (split + ".txt"), names);
}

}  // namespace

constinit const Format voc_format{.name = "voc",
                                  .recognises = recognises,
                                  .read = read,
                                  .photo_folder = [](const std::string&) { return fs::path("JPEGImages"); },
                                  .write = write,
                                  .keeps_attributes = true};

}  // namespace circledet
