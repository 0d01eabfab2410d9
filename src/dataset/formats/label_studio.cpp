// Label Studio: its JSON and JSON-MIN exports, and the file for each annotation that it saves to cloud
// storage.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

bool recognises(const Glimpse& file) {
    const auto has = [&](const char* key) { return file.keys.contains(key); };
    return file.extension == ".json" &&
           ((has("/data") && (has("/annotations") || has("/completions"))) || has("/annotations/result") ||
            has("/result/from_name") || has("/task/data") || (has("/annotation_id") && has("/annotator")) ||
            (file.has_key_named("original_width") && file.has_key_named("rotation")));
}

/// The path in an address. Photos that Label Studio serves from its own disk have theirs in the query.
std::string path_in(std::string address) {
    if (const std::size_t query = address.find("?d="); query != std::string::npos) {
        address.erase(0, query + 3);
    } else {
        address.resize(std::min(address.find('?'), address.size()));
    }
    if (const std::size_t scheme = address.find("://"); scheme != std::string::npos)
        address.erase(0, address.find('/', scheme + 3));
    std::string path;
    for (std::size_t i = 0; i < address.size(); ++i) {
        std::string byte;
        const bool escaped = address[i] == '%' && i + 2 < address.size() &&
                             absl::HexStringToBytes(address.substr(i + 1, 2), &byte);
        path += escaped ? byte[0] : address[i];
        i += escaped ? 2 : 0;
    }
    return path;
}

/// A task's data has the keys that its project chose.
RawPhoto photo_of(const Json& data, const fs::path& file) {
    RawPhoto photo{.image = path_in(as_text(member(data, "image"))), .labels = file, .normalised = true};
    for (const Json& value : data) {
        if (photo.image.empty() && value.is_string() && is_photo_name(path_in(value)))
            photo.image = path_in(value);
    }
    // An upload gets eight hex digits and a hyphen before its name.
    const std::string name = fs::path(photo.image).filename();
    if (mentions(photo.image, "upload/") && name.size() > 9 && name[8] == '-' &&
        std::ranges::all_of(name.substr(0, 8), absl::ascii_isxdigit)) {
        photo.other_name = name.substr(9);
    }
    return photo;
}

/// Values are percentages of the photo's sides. A rectangle turns about its corner (x, y), and an ellipse
/// about its centre, both in pixels.
RawShape read_geometry(const Json& value, cv::Size2d size) {
    const auto share = [&](const char* key) { return number_at(value, key) / 100; };
    if (value.contains("points")) {
        std::vector<double> points = as_numbers(value["points"]);
        for (double& each : points) each /= 100;
        return outline_shape(points);
    }
    const bool ellipse = value.contains("radiusX");
    if (!ellipse && !value.contains("height")) refuse_shape(value.contains("rle") ? "brush" : "point");
    const cv::Size2d sides = ellipse ? cv::Size2d(2 * share("radiusX"), 2 * share("radiusY"))
                                     : cv::Size2d(share("width"), share("height"));
    if (sides.empty()) return {};
    const double angle =
        member(value, "rotation").is_null() ? 0 : number_at(value, "rotation") * std::numbers::pi / 180;
    if (angle != 0 && size.empty())
        throw Error("it is turned, and lacks its original_width and original_height");
    const double aspect = angle != 0 ? size.aspectRatio() : 1;
    const cv::Point2d across = sides.width * cv::Point2d(std::cos(angle), std::sin(angle) * aspect);
    const cv::Point2d down = sides.height * cv::Point2d(-std::sin(angle) / aspect, std::cos(angle));
    const cv::Point2d first =
        cv::Point2d(share("x"), share("y")) - (ellipse ? (across + down) / 2 : cv::Point2d());
    std::vector<double> corners;
    for (const cv::Point2d& corner : {first, first + across, first + across + down, first + down})
        corners.insert(corners.end(), {corner.x, corner.y});
    RawShape shape = turned_box_shape(corners);
    shape.elliptic = ellipse;
    return shape;
}

/// What was chosen or typed, as one text.
std::string text_of(const Json& value) {
    if (!value.is_array()) return as_text(value);
    std::vector<std::string> parts;
    for (const Json& each : value) parts.push_back(text_of(each));
    return fmt::to_string(fmt::join(parts, "+"));
}

bool has_geometry(const Json& value) {
    return value.contains("x") || value.contains("points") || value.contains("rle");
}

/// A region has a result for each control that was used on it, all with one id.
struct Region {
    const Json* drawn = nullptr;  ///< The first with a shape.
    std::string name;
    Attributes attributes;
};

/// JSON-MIN has the members of a result's value in the result itself.
const Json& value_of(const Json* result) {
    return result->contains("value") ? (*result)["value"] : *result;
}

std::vector<Region> regions_of(const std::vector<const Json*>& results) {
    std::vector<Region> regions;
    std::map<std::string, std::size_t> by_id;
    for (const Json* result : results) {
        const Json& value = value_of(result);
        if (!value.is_object()) continue;
        const std::string id = as_text(member(*result, "id"));
        const std::size_t at =
            id.empty() ? regions.size() : by_id.try_emplace(id, regions.size()).first->second;
        Region& region = at == regions.size() ? regions.emplace_back() : regions[at];
        if (region.drawn == nullptr && has_geometry(value)) region.drawn = result;
        for (const auto& [key, chosen] : value.items()) {
            if (key.ends_with("labels") && region.name.empty()) {
                region.name = text_of(chosen);
            } else if (key.ends_with("labels") || key == "choices" || key == "text" || key == "number" ||
                       key == "rating") {
                region.attributes[result->contains("from_name") ? as_text((*result)["from_name"]) : key] =
                    text_of(chosen);
            }
        }
    }
    return regions;
}

void read_results(const std::vector<const Json*>& results, RawPhoto& photo, RawSet& set) {
    int count = 0;
    for (Region& region : regions_of(results)) {
        if (region.drawn == nullptr) {
            photo.attributes.merge(region.attributes);
            continue;
        }
        set.add_shape(photo, fmt::format("region {} of {}", ++count, photo.image), [&] {
            const cv::Size2d size = stated_size(*region.drawn, "original_width", "original_height");
            if (photo.stated.empty()) photo.stated = size;
            RawShape shape = read_geometry(value_of(region.drawn), size);
            shape.name = region.name;
            shape.attributes = region.attributes;
            if (to_number(as_text(member(*region.drawn, "image_rotation"))).value_or(0) != 0)
                shape.doubt = "it was drawn on the turned photo, and is read as a place in the unturned one";
            return shape;
        });
    }
}

/// The annotation that counts: the one marked as ground truth, or else the last. Null if all were skipped.
const Json* choose_annotation(const Json& task, const RawPhoto& photo, RawSet& set) {
    if (task.contains("result")) return member(task, "was_cancelled") == true ? nullptr : &task;
    const Json* chosen = nullptr;
    int count = 0;
    const auto is_truth = [](const Json* each) {
        return each != nullptr && member(*each, "ground_truth") == true;
    };
    for (const Json& each : member(task, task.contains("annotations") ? "annotations" : "completions")) {
        if (member(each, "was_cancelled") == true) continue;
        ++count;
        if (!is_truth(chosen)) chosen = &each;
    }
    if (count > 1 && !is_truth(chosen)) {
        set.problems.push_back(
            {"repeated_image", photo.labels,
             fmt::format("{} has {} annotations, and none is the ground truth; the last is used", photo.image,
                         count)});
    }
    return chosen;
}

void read_task(const Json& task, const fs::path& file, RawSet& set) {
    const Json& data = member(task.contains("result") ? member(task, "task") : task, "data");
    RawPhoto photo = photo_of(data.is_object() ? data : task, file);
    if (photo.image.empty()) throw Error("it names no photo");
    const Json* annotation = data.is_object() ? choose_annotation(task, photo, set) : &task;
    if (annotation == nullptr) {
        set.problems.push_back(
            {"unlisted", file, photo.image + " is left out: it was skipped, or is not labelled yet"});
        return;
    }
    std::vector<const Json*> results;
    const auto add = [&](const Json& list) {
        for (const Json& each : list) {
            if (each.is_object()) results.push_back(&each);
        }
    };
    if (data.is_object()) {
        add(member(*annotation, "result"));
    } else {
        std::ranges::for_each(task, add);
    }
    read_results(results, photo, set);
    set.photos.push_back(std::move(photo));
}

RawSet read(const SetFiles& files) {
    RawSet set;
    for (const fs::path& file : files.labels) {
        Json tasks = read_json(file);
        if (!tasks.is_array()) tasks = Json::array({std::move(tasks)});
        int count = 0;
        for (const Json& task : tasks)
            about(fmt::format("{}, task {}", file.string(), ++count), [&] { read_task(task, file, set); });
    }
    return set;
}

}  // namespace

constinit const Format label_studio_format{.name = "label-studio", .recognises = recognises, .read = read};

}  // namespace circledet
