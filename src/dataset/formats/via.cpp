// The VGG Image Annotator, versions 1 and 2: its JSON export, its project file, and its CSV export.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    if (file.extension == ".csv") return mentions(file.head, "region_shape_attributes");
    return file.extension == ".json" &&
           (file.keys.contains("/_via_settings") || file.keys.contains("/_via_img_metadata") ||
            (file.has_key_named("regions") && file.has_key_named("filename")));
}

RawShape read_geometry(const Json& json) {
    const std::string kind = as_text(member(json, "name"));
    const auto value = [&](const char* key) { return number_at(json, key); };
    if (kind == "circle") return circle_shape({value("cx"), value("cy"), value("r")});
    if (kind == "ellipse") {
        return ellipse_shape({value("cx"), value("cy")}, {value("rx"), value("ry")},
                             json.contains("theta") ? value("theta") : 0);
    }
    if (kind == "rect")
        return box_shape({value("x"), value("y"), value("x") + value("width"), value("y") + value("height")});
    if (kind != "polygon") refuse_shape(kind);
    const std::vector<double> xs = as_numbers(member(json, "all_points_x"));
    const std::vector<double> ys = as_numbers(member(json, "all_points_y"));
    if (xs.empty() || xs.size() != ys.size()) throw Error("its points are not pairs of x and y");
    return box_shape(
        {std::ranges::min(xs), std::ranges::min(ys), std::ranges::max(xs), std::ranges::max(ys)});
}

RawShape read_region(const Json& shape, const Json& attributes) {
    RawShape region = read_geometry(shape);
    region.attributes = as_attributes(attributes);
    return region;
}

void read_json_export(const fs::path& file, RawSet& set) {
    const Json json = read_json(file);
    for (const Json& image : json.contains("_via_img_metadata") ? json["_via_img_metadata"] : json) {
        if (!image.contains("filename")) throw Error(file.string() + ": an entry has no \"filename\"");
        RawPhoto& photo = set.photo_named(as_text(image["filename"]), file);
        photo.attributes = as_attributes(member(image, "file_attributes"));
        int count = 0;
        for (const Json& region : member(image, "regions")) {
            set.add_shape(photo, fmt::format("region {} of {}", ++count, photo.image), [&] {
                return read_region(member(region, "shape_attributes"), member(region, "region_attributes"));
            });
        }
    }
}

void read_csv_export(const fs::path& file, RawSet& set) {
    const CsvTable table = read_csv(file, {{"filename"}, {"region_shape_attributes"}});
    for (const CsvTable::Row& row : table.rows) {
        const auto json = [&](const char* name) {
            const std::string text = table.cell(row, {name});
            return text.empty() ? Json() : about(fmt::format("{}, line {}", file.string(), row.line), [&] {
                return parse_json(text);
            });
        };
        RawPhoto& photo = set.photo_named(table.cell(row, {"filename"}), file);
        photo.attributes = as_attributes(json("file_attributes"));
        const Json shape = json("region_shape_attributes");
        const Json attributes = json("region_attributes");
        if (!shape.empty())
            set.add_shape(photo, fmt::format("line {}", row.line),
                          [&] { return read_region(shape, attributes); });
    }
}

/// Whether an attribute was filled in. VIA's sample projects start `name` and `type` with these words.
bool is_filled(const std::string& value) {
    return !trimmed(value).empty() && value != "not_defined" && value != "unknown";
}

/// VIA has no classes, only attributes that the user names. The class is the first with a usual name for it
/// that was ever filled in, or else the only one that holds words and has no other meaning here.
std::string class_key(RawSet& set, const fs::path& file) {
    std::map<std::string, std::string> keys;
    std::set<std::string> worded;
    for (const RawPhoto& photo : set.photos) {
        for (const RawShape& shape : photo.shapes) {
            for (const auto& [key, value] : shape.attributes) {
                if (!is_filled(value)) continue;
                keys[lower_case(key)] = key;
                if (!to_number(value)) worded.insert(lower_case(key));
            }
        }
    }
    for (const char* usual : {"class", "label", "category", "name", "type"}) {
        if (keys.contains(usual)) return keys[usual];
    }
    for (const char* other : {"occluded", "occlusion", "difficult", "ignore", "iscrowd", "truncated",
                              "lighting", "image_quality"})
        worded.erase(other);
    if (worded.size() > 1) {
        set.problems.push_back(
            {"no_class", file,
             fmt::format("any of the attributes {} could be the class; ReadOptions::class_from "
                         "names one",
                         fmt::join(worded, ", "))});
    }
    return worded.size() == 1 ? keys[*worded.begin()] : "";
}

RawSet read(const SetFiles& files) {
    RawSet set;
    for (const fs::path& file : files.labels)
        (extension_of(file) == ".csv" ? read_csv_export : read_json_export)(file, set);
    const std::string key = class_key(set, files.labels[0]);
    for (RawPhoto& photo : set.photos) {
        for (RawShape& shape : photo.shapes) {
            const auto name = shape.attributes.find(key);
            if (name != shape.attributes.end() && name->second != "not_defined") shape.name = name->second;
        }
    }
    return set;
}

}  // namespace

constinit const Format via_format{.name = "via", .recognises = recognises, .read = read};

}  // namespace circledet
