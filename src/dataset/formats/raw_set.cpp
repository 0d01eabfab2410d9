#include "dataset/formats/raw_set.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace circledet {

RawShape circle_shape(const Circle& circle) {
    return {.box = bounding_square(circle), .circle = circle};
}

RawShape ellipse_shape(cv::Point2d centre, cv::Point2d radii, double angle) {
    if (radii.x <= 0 || radii.y <= 0) return {};
    const double half_width = std::hypot(radii.x * std::cos(angle), radii.y * std::sin(angle));
    const double half_height = std::hypot(radii.x * std::sin(angle), radii.y * std::cos(angle));
    return {
        .box = {centre.x - half_width, centre.y - half_height, centre.x + half_width, centre.y + half_height},
        .circle = Circle{centre.x, centre.y, (radii.x + radii.y) / 2}};
}

RawShape box_shape(const Box& box) {
    return {.box = box};
}

RawShape outline_shape(std::span<const double> coordinates) {
    if (coordinates.size() < 2 || coordinates.size() % 2 != 0)
        throw Error("its points are not pairs of x and y");
    Box box{coordinates[0], coordinates[1], coordinates[0], coordinates[1]};
    for (std::size_t i = 0; i < coordinates.size(); i += 2) {
        const double x = coordinates[i];
        const double y = coordinates[i + 1];
        box = {std::min(box.x0, x), std::min(box.y0, y), std::max(box.x1, x), std::max(box.y1, y)};
    }
    return box_shape(box);
}

void RawSet::add_shape(RawPhoto& photo, const std::string& place, const std::function<RawShape()>& read) {
    try {
        photo.shapes.push_back(read());
    } catch (const std::exception& error) {
        problems.push_back({"bad_shape", photo.labels, place + " is left out: " + error.what()});
    }
}

RawPhoto& RawSet::photo_named(const std::string& image, const std::filesystem::path& labels) {
    const auto [entry, fresh] =
        named_.try_emplace({labels.string(), portable_path(image).string()}, photos.size());
    if (fresh) photos.push_back({.image = image, .labels = labels});
    return photos[entry->second];
}

void refuse_shape(const std::string& kind) {
    throw Error("a shape of the kind \"" + kind + "\" gives no circle");
}

std::string split_named(const std::string& name) {
    for (const std::string& word : words_of(lower_case(name), " _-.0123456789")) {
        if (word == "train" || word == "training") return "train";
        if (word == "val" || word == "valid" || word == "validation") return "val";
        if (word == "test" || word == "testing") return "test";
    }
    return "";
}

std::filesystem::path portable_path(std::string path) {
    std::ranges::replace(path, '\\', '/');
    return std::filesystem::path(path).lexically_normal();
}

}  // namespace circledet
