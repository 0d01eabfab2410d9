#include "dataset/formats/raw_set.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

constexpr std::string_view between_words = " _-.0123456789";

Box joined(const Box& a, const Box& b) {
    return {std::min(a.x0, b.x0), std::min(a.y0, b.y0), std::max(a.x1, b.x1), std::max(a.y1, b.y1)};
}

Box bounds_of(std::span<const cv::Point2d> points) {
    Box box{points[0].x, points[0].y, points[0].x, points[0].y};
    for (const cv::Point2d& point : points) box = joined(box, {point.x, point.y, point.x, point.y});
    return box;
}

/// The ellipse inside four corners, if they make a rectangle. An upright one stays a box, which the frame may
/// have cut, unless it is `elliptic`.
std::optional<RawShape> inscribed(const std::vector<cv::Point2d>& c, bool elliptic) {
    const cv::Point2d across = (c[1] - c[0] + c[2] - c[3]) / 2;
    const cv::Point2d down = (c[3] - c[0] + c[2] - c[1]) / 2;
    const double diagonal = cv::norm(c[2] - c[0]);
    // Rounding to whole pixels moves each corner.
    const double slack = std::min(1.5 + 0.02 * diagonal, 0.1 * diagonal);
    const bool rectangle =
        cv::norm(c[0] + c[2] - c[1] - c[3]) <= slack && std::abs(diagonal - cv::norm(c[3] - c[1])) <= slack;
    const bool upright = std::min(std::abs(across.x), std::abs(across.y)) < 0.01 * diagonal;
    if (!elliptic && (!rectangle || upright)) return std::nullopt;
    return ellipse_shape((c[0] + c[1] + c[2] + c[3]) / 4, {cv::norm(across) / 2, cv::norm(down) / 2},
                         std::atan2(across.y, across.x));
}

}  // namespace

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
    std::vector<cv::Point2d> points;
    for (std::size_t i = 0; i < coordinates.size(); i += 2)
        points.emplace_back(coordinates[i], coordinates[i + 1]);
    return box_shape(bounds_of(points));
}

RawShape turned_box_shape(std::span<const double> coordinates) {
    RawShape shape = outline_shape(coordinates);
    for (std::size_t i = 0; coordinates.size() == 8 && i < 8; i += 2)
        shape.corners.emplace_back(coordinates[i], coordinates[i + 1]);
    return shape;
}

RawShape mapped(RawShape shape, const std::function<cv::Point2d(cv::Point2d)>& map) {
    const bool empty = !(shape.box.area() > 0);
    shape.box = bounds_of(std::array{map({shape.box.x0, shape.box.y0}), map({shape.box.x1, shape.box.y1})});
    // Its bounds would hide a negative side.
    if (empty) shape.box.x1 = shape.box.x0;
    if (shape.circle) {
        const cv::Point2d centre = map({shape.circle->x, shape.circle->y});
        shape.circle = Circle{centre.x, centre.y, shape.circle->radius};
    }
    if (shape.corners.empty() || empty) return shape;
    std::ranges::transform(shape.corners, shape.corners.begin(), map);
    if (const std::optional<RawShape> ellipse = inscribed(shape.corners, shape.elliptic)) {
        shape.box = ellipse->box;
        shape.circle = ellipse->circle;
    }
    return shape;
}

void join_groups(std::vector<RawShape>& shapes) {
    std::map<std::pair<std::string, std::string>, std::size_t> firsts;
    std::vector<RawShape> objects;
    for (RawShape& shape : shapes) {
        const bool part = !shape.group.empty() && shape.box.area() > 0;
        const std::size_t at =
            part ? firsts.try_emplace({shape.name, shape.group}, objects.size()).first->second
                 : objects.size();
        if (at == objects.size()) {
            objects.push_back(std::move(shape));
            continue;
        }
        RawShape& object = objects[at];
        // Some give one id to all the fruit of a truss.
        if (object.circle && shape.circle)
            object.doubt = "whole circles share a group id, and are read as one";
        object.box = joined(object.box, shape.box);
        object.circle.reset();
        object.corners.clear();
        object.attributes.merge(shape.attributes);
    }
    shapes = std::move(objects);
}

void RawSet::add_shape(RawPhoto& photo, const std::string& place, const std::function<RawShape()>& read) {
    try {
        photo.shapes.push_back(read());
    } catch (const std::exception& error) {
        photo.misread = true;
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
    for (const std::string& word : words_of(lower_case(name), between_words)) {
        if (word == "train" || word == "training") return "train";
        if (word == "val" || word == "valid" || word == "validation") return "val";
        if (word == "test" || word == "testing") return "test";
    }
    return "";
}

std::string split_named_alone(const std::string& name) {
    return words_of(name, between_words).size() == 1 ? split_named(name) : "";
}

std::string bare_name(const std::filesystem::path& photo) {
    return is_photo_name(photo) ? photo.stem() : photo.filename();
}

std::string stem_of_photo(const std::filesystem::path& labels) {
    return bare_name(labels.stem());
}

std::filesystem::path portable_path(std::string path) {
    std::ranges::replace(path, '\\', '/');
    return std::filesystem::path(path).lexically_normal();
}

}  // namespace circledet
