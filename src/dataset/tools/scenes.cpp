#include "dataset/tools/scenes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/statistics.hpp"
#include "dataset/write_dataset.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// The picture, and which fruit each pixel shows: its index plus one, or zero.
struct Canvas {
    cv::Mat3b image;
    cv::Mat1w owner;
};

cv::Point2d anywhere(cv::Size size, Random& random) {
    return {random.uniform(0, size.width), random.uniform(0, size.height)};
}

cv::Scalar foliage_colour(Random& random) {
    const double green = random.uniform(70, 160);
    return {green * random.uniform(0.2, 0.45), green, green * random.uniform(0.35, 0.65)};
}

/// A random field that varies smoothly over about `cell` pixels.
cv::Mat1f smooth_field(cv::Size size, int cell, Random& random) {
    cv::Mat1f coarse(size.height / cell + 2, size.width / cell + 2);
    for (float& value : coarse) value = static_cast<float>(random.uniform());
    cv::Mat1f field;
    cv::resize(coarse, field, size, 0, 0, cv::INTER_CUBIC);
    return field;
}

void draw_leaf(Canvas& canvas, cv::Point2d base, double length, Random& random) {
    const double angle = random.angle();
    const cv::Point2d along(length * std::cos(angle), length * std::sin(angle));
    const cv::Point2d across = cv::Point2d(-along.y, along.x) * random.uniform(0.16, 0.28);
    constexpr int steps = 16;
    std::vector<cv::Point> outline;
    for (int i = -steps; i < steps; ++i) {
        const double t = std::abs(i) / double{steps};
        const double serration = i % 2 == 0 ? 1 : 0.8;
        outline.emplace_back(base + along * t +
                             across * std::copysign(std::sin(std::numbers::pi * std::pow(t, 0.7)), i) *
                                 serration);
    }
    const cv::Scalar colour = foliage_colour(random);
    cv::fillPoly(canvas.image, outline, colour, cv::LINE_AA);
    cv::fillPoly(canvas.owner, outline, 0);
    cv::line(canvas.image, base, base + along * 0.9, colour * 1.3, 1, cv::LINE_AA);
    for (const double t : {0.2, 0.4, 0.6}) {
        for (const double side : {-0.6, 0.6}) {
            cv::line(canvas.image, base + along * t, base + along * (t + 0.12) + across * side, colour * 1.2,
                     1, cv::LINE_AA);
        }
    }
}

void draw_stem(Canvas& canvas, double scale, Random& random) {
    const double x = random.uniform(0, canvas.image.cols);
    const double lean = random.uniform(-0.3, 0.3);
    const double phase = random.angle();
    std::vector<cv::Point> path;
    for (int y = -8; y < canvas.image.rows + 8; y += 8)
        path.emplace_back(cvRound(x + lean * y + 9 * std::sin(y / 50.0 + phase)), y);
    const int width = std::max(2, cvRound(scale * random.uniform(0.08, 0.22)));
    const cv::Scalar colour = foliage_colour(random);
    cv::polylines(canvas.image, path, false, colour * 0.8, width, cv::LINE_AA);
    cv::polylines(canvas.image, path, false, colour * 1.2, std::max(1, width / 3), cv::LINE_AA);
    cv::polylines(canvas.owner, path, false, 0, width);
}

/// A glossy sphere, lit from above, with its calyx.
void draw_fruit(Canvas& canvas, const Label& label, int owner, Random& random) {
    const auto& [cx, cy, radius] = label.circle;
    const cv::Vec3d skin =
        label.class_id == 0
            ? cv::Vec3d(random.uniform(20, 45), random.uniform(35, 85), random.uniform(205, 250))
            : cv::Vec3d(random.uniform(85, 125), random.uniform(190, 220), random.uniform(150, 190));
    const cv::Vec3d light = cv::normalize(cv::Vec3d(random.uniform(-0.5, 0.5), -0.45, 0.8));
    const cv::Rect area = cv::Rect(cv::Point(cvFloor(cx - radius), cvFloor(cy - radius)),
                                   cv::Point(cvCeil(cx + radius), cvCeil(cy + radius))) &
                          cv::Rect({}, canvas.image.size());
    for (int y = area.y; y < area.br().y; ++y) {
        for (int x = area.x; x < area.br().x; ++x) {
            const cv::Point2d at((x + 0.5 - cx) / radius, (y + 0.5 - cy) / radius);
            const double cover = std::clamp((1 - cv::norm(at)) * radius + 0.5, 0.0, 1.0);
            const double lit =
                std::max(0.0, light.dot({at.x, at.y, std::sqrt(std::max(0.0, 1 - at.dot(at)))}));
            const cv::Vec3d colour = skin * (0.4 + 0.6 * lit) + cv::Vec3d::all(150 * std::pow(lit, 70));
            canvas.image(y, x) = colour * cover + cv::Vec3d(canvas.image(y, x)) * (1 - cover);
            if (cover >= 0.5) canvas.owner(y, x) = static_cast<std::uint16_t>(owner);
        }
    }
    const cv::Point2d top(cx + radius * random.uniform(-0.3, 0.3), cy - radius * 0.75);
    const cv::Scalar green = foliage_colour(random) * 0.8;
    for (int sepal = 0; sepal < 5; ++sepal) {
        const double angle = random.angle();
        cv::line(canvas.image, top, top + cv::Point2d(0.4 * std::cos(angle), 0.22 * std::sin(angle)) * radius,
                 green, std::max(1, cvRound(radius / 14)), cv::LINE_AA);
    }
}

/// Fruit hang in trusses, and overlap a little.
std::vector<Label> place_fruit(const SceneOptions& options, Random& random) {
    std::vector<Label> labels;
    const auto wanted = static_cast<std::size_t>(std::max(1.0, options.fruit * random.uniform(0.5, 1.6)));
    for (std::size_t attempt = 0; attempt < 20 * wanted && labels.size() < wanted; ++attempt) {
        const cv::Point2d at = anywhere(options.size, random);
        Circle circle{at.x, at.y, random.log_uniform(options.min_radius, options.max_radius)};
        if (!labels.empty() && random.chance(0.4)) {
            const Circle& last = labels.back().circle;
            const double angle = random.angle();
            const double reach = last.radius * random.uniform(1.5, 2.1);
            circle = {
                last.x + reach * std::cos(angle), last.y + reach * std::sin(angle),
                std::clamp(last.radius * random.uniform(0.85, 1.15), options.min_radius, options.max_radius)};
        }
        const bool inside =
            cv::Rect2d({}, cv::Size2d(options.size)).contains(cv::Point2d(circle.x, circle.y));
        const auto crowds = [&](const Label& other) {
            return std::hypot(other.circle.x - circle.x, other.circle.y - circle.y) <
                   0.7 * (other.circle.radius + circle.radius);
        };
        if (!inside || std::ranges::any_of(labels, crowds)) continue;
        labels.push_back(
            {.circle = circle,
             .box = intersection(bounding_square(circle), frame_of(options.size.width, options.size.height)),
             .class_id = random.chance(0.6) ? 0 : 1});
    }
    return labels;
}

/// The share of the fruit's part inside the frame that something covers.
double hidden_share(const Canvas& canvas, const Label& label, int owner) {
    int all = 0;
    int seen = 0;
    for (int y = cvFloor(label.box.y0); y < cvCeil(label.box.y1); ++y) {
        for (int x = cvFloor(label.box.x0); x < cvCeil(label.box.x1); ++x) {
            if (std::hypot(x + 0.5 - label.circle.x, y + 0.5 - label.circle.y) > label.circle.radius)
                continue;
            ++all;
            seen += std::cmp_equal(canvas.owner(y, x), owner) ? 1 : 0;
        }
    }
    return 1 - ratio(seen, all);
}

}  // namespace

Scene draw_scene(const SceneOptions& options, Random& random) {
    const double scale = options.max_radius;
    const double room = options.size.area() / (scale * scale);
    Canvas canvas{cv::Mat3b(options.size, {35, 55, 40}), cv::Mat1w::zeros(options.size)};
    for (int i = 0; i < room * 1.5; ++i)
        draw_leaf(canvas, anywhere(options.size, random), scale * random.uniform(1, 3), random);
    cv::GaussianBlur(canvas.image * 0.75, canvas.image, {}, 2);
    for (int i = 0; i < options.size.width / scale / 3; ++i) draw_stem(canvas, scale, random);
    for (int i = 0; i < room / 5; ++i)
        draw_leaf(canvas, anywhere(options.size, random), scale * random.uniform(1, 2.5), random);

    const std::vector<Label> fruit = place_fruit(options, random);
    for (int i = 0; i < std::ssize(fruit); ++i) draw_fruit(canvas, fruit[i], i + 1, random);
    for (const auto& [x, y, radius] : fruit | std::views::transform(&Label::circle)) {
        const cv::Point2d base(x + radius * random.uniform(-1, 1), y + radius * random.uniform(-1, 1));
        if (random.chance(0.45)) draw_leaf(canvas, base, radius * random.uniform(1.5, 3.2), random);
    }
    draw_stem(canvas, scale, random);

    const cv::Mat1f sun = smooth_field(options.size, cvRound(5 * scale), random);
    for (int y = 0; y < sun.rows; ++y) {
        for (int x = 0; x < sun.cols; ++x) {
            const double gain = std::clamp(0.8 + 6 * (sun(y, x) - 0.5), 0.5, 1.1);
            canvas.image(y, x) = cv::Vec3d(canvas.image(y, x)) * gain + cv::Vec3d::all(random.uniform(-4, 4));
        }
    }

    Scene scene{.image = canvas.image};
    for (int i = 0; i < std::ssize(fruit); ++i) {
        const double hidden = hidden_share(canvas, fruit[i], i + 1);
        Label& label = scene.labels.emplace_back(fruit[i]);
        const bool sunlit = sun(cvFloor(label.circle.y), cvFloor(label.circle.x)) > 0.5;
        label.attributes = {{"occlusion", fmt::format("{:.2f}", hidden)},
                            {"lighting", sunlit ? "sunlight" : "shade"}};
        label.difficult = hidden > 0.85;
    }
    return scene;
}

void write_scenes(const SceneOptions& options, int count, std::uint64_t seed, const std::string& format,
                  const std::filesystem::path& folder) {
    const auto [shorter, longer] = std::minmax(options.size.width, options.size.height);
    if (shorter < 32 || longer > 4096 || options.fruit < 1 || options.fruit > 1000 || count < 1 ||
        !(options.min_radius >= 2 && options.min_radius <= options.max_radius &&
          options.max_radius <= 2048)) {
        throw Error(
            "scenes need a count of at least 1, sides from 32 to 4096, 1 to 1000 fruit, and radii from 2 to "
            "2048");
    }
    SetWriter writer(format, folder, {"ripe", "unripe"});
    for (int i = 0; i < count; ++i) {
        Random random({seed, static_cast<std::uint64_t>(i)});
        const Scene scene = draw_scene(options, random);
        const char* split = "train";
        if (i % 7 == 2) split = "val";
        if (i % 7 == 4) split = "test";
        write_image(writer.add({.file = fmt::format("scene{:04}.jpg", i),
                                .width = options.size.width,
                                .height = options.size.height,
                                .split = split,
                                .labels = scene.labels}),
                    scene.image);
    }
    writer.finish();
}

}  // namespace circledet
