// Files of detections: to be scored, or, in the case of our own JSON Lines, to become labels.

#include "dataset/formats/detections.hpp"

#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/formats/json_attributes.hpp"

namespace circledet {
namespace {

double checked_score(const Json& json, std::string_view key = "score") {
    const double score = number_at(json, key);
    if (score < 0 || score > 1) throw Error(fmt::format("a score must be from 0 to 1, but is {}", score));
    return score;
}

Circle checked_circle(const Json& json) {
    const Circle circle{number_at(json, "x"), number_at(json, "y"), number_at(json, "radius")};
    if (!(circle.radius >= 0 && std::abs(circle.x) + std::abs(circle.y) + circle.radius < 1e8))
        throw Error("a circle has a negative or an absurd size");
    return circle;
}

Box checked_box(const Json& json, bool with_sides) {
    const std::vector<double> v = as_numbers(json);
    if (v.size() != 4) throw Error("a box needs four numbers");
    const Box box{v[0], v[1], with_sides ? v[0] + v[2] : v[2], with_sides ? v[1] + v[3] : v[3]};
    if (!(box.width() >= 0 && box.height() >= 0 &&
          std::abs(box.x0) + std::abs(box.y0) + box.width() + box.height() < 1e8)) {
        throw Error(fmt::format("the box {} has a negative or an absurd size", json.dump()));
    }
    return box;
}

RawDetections read_line(const std::string& line) {
    const Json json = parse_json(line);
    if (!member(json, "detections").is_array() || !json.contains("image"))
        throw Error(R"(expected "image" and a list of "detections")");
    if (json.contains("frame"))
        throw Error(
            "these are a video's detections; take its frames with extract_frames(), and detect on "
            "those");
    RawDetections photo{.image = as_text(json["image"]), .stated = stated_size(json, "width", "height")};
    for (const Json& item : json["detections"]) {
        RawDetection& each = photo.detections.emplace_back();
        each = {.score = checked_score(item), .name = trimmed(as_text(member(item, "class")))};
        if (!member(item, "box").empty()) each.box = checked_box(item["box"], false);
        if (!each.box || !member(item, "radius").empty()) each.circle = checked_circle(item);
        const Json& scores = member(item, "class_scores");
        if (!scores.is_null() && !scores.is_object())
            throw Error(R"("class_scores" must give a score for each name)");
        for (const auto& entry : scores.items())
            each.class_scores.emplace_back(trimmed(entry.key()), checked_score(scores, entry.key()));
    }
    return photo;
}

DetectionFile read_lines(const std::string& text) {
    DetectionFile file;
    std::size_t number = 0;
    for (const std::string& line : lines_of(text)) {
        ++number;
        if (!line.empty())
            file.photos.push_back(about(fmt::format("line {}", number), [&] { return read_line(line); }));
    }
    return file;
}

/// Ultralytics gives a photo's stem as its image_id, as a number if it is all digits, and adds file_name.
DetectionFile read_coco_results(const std::string& text) {
    DetectionFile file{.coco = true};
    std::unordered_map<std::string, std::size_t> places;
    std::size_t count = 0;
    for (const Json& item : parse_json(text)) {
        about(fmt::format("result {}", ++count), [&] {
            const Json& id = member(item, "image_id");
            RawDetections photo{.image = as_text(member(item, "file_name")),
                                .image_id = id.is_number() ? as_id(id) : ""};
            if (photo.image.empty() && !id.is_number()) photo.image = as_text(id);
            if (photo.image.empty() && photo.image_id.empty()) throw Error("\"image_id\" is missing");
            const auto [place, fresh] =
                places.try_emplace(photo.image + '\n' + photo.image_id, file.photos.size());
            if (fresh) file.photos.push_back(std::move(photo));
            file.photos[place->second].detections.push_back(
                {.box = checked_box(member(item, "bbox"), true),
                 .score = checked_score(item),
                 .name = fmt::to_string(number_at(item, "category_id"))});
        });
    }
    return file;
}

bool recognises(const Glimpse& file) {
    return file.keys.contains("/detections") && file.keys.contains("/image");
}

RawSet read_as_labels(const SetFiles& files) {
    RawSet set;
    for (const fs::path& file : files.labels) {
        for (const RawDetections& found : read_detections(file).photos) {
            RawPhoto photo{
                .image = found.image, .labels = file, .from_working_folder = true, .stated = found.stated};
            for (const RawDetection& each : found.detections) {
                photo.shapes
                    .emplace_back(each.box ? box_shape(*each.box)
                                           : circle_shape(each.circle.value_or(Circle{})))
                    .name = each.name;
            }
            set.photos.push_back(std::move(photo));
        }
    }
    return set;
}

}  // namespace

DetectionFile read_detections(const fs::path& file) {
    const std::string text = read_text(file);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    return about(file, [&] {
        return first != std::string::npos && text[first] == '[' ? read_coco_results(text) : read_lines(text);
    });
}

constinit const Format jsonl_format{
    .name = "jsonl", .recognises = recognises, .read = read_as_labels, .holds_results = recognises};

}  // namespace circledet
