#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "base/random.hpp"
#include "circledet/tracker.hpp"

// A row of plants in three dimensions, with known fruit, and a camera to film it. Lengths are in metres.

namespace circledet {

struct Pose {
    cv::Vec3d place;  ///< x runs along the row, y down and z into it.
    double yaw = 0;
    double pitch = 0;
    double roll = 0;
};

struct RowFrame {
    cv::Mat3b image;
    /// The fruit of which at least a third shows, by their numbers, with their whole outlines.
    std::map<int, Circle> fruit;

    /// What a perfect detector gives.
    [[nodiscard]] std::vector<Detection> detections() const {
        std::vector<Detection> all;
        all.reserve(fruit.size());
        for (const auto& [number, circle] : fruit) all.push_back({circle, 1});
        return all;
    }
};

class DrawnRow {
public:
    static constexpr int width = 512;
    static constexpr int height = 384;
    static constexpr double focal = 440;
    /// How much of the row the frame spans at the fruit's middle depth.
    static constexpr double span = 0.75 * width / focal;

    /// Fruit hangs in trusses from 0.55 to 1.05 away, among leaves, in front of a further hedge. If it is
    /// `alike`, it has only two colours.
    DrawnRow(double length, bool alike, std::uint64_t seed) {
        Random random({seed});
        const auto leaves = [&](double per_metre, double near, double far, double size) {
            for (int i = 0; i < per_metre * (length + 2 * far); ++i) {
                const double z = random.uniform(near, far);
                const double green = random.uniform(70, 170) / std::max(1.0, z);
                things_.push_back(
                    {{random.uniform(-far, length + far), z * random.uniform(-0.6, 0.6), z},
                     size * random.uniform(0.5, 1),
                     random.angle(),
                     {green * random.uniform(0.2, 0.45), green, green * random.uniform(0.35, 0.65)}});
            }
        };
        leaves(130, 1.2, 2.2, 0.13);
        leaves(45, 0.8, 1.2, 0.07);
        leaves(12, 0.45, 0.8, 0.045);
        for (int truss = 0; truss < 6 * length; ++truss) hang_truss(random.uniform(0, length), alike, random);
        std::ranges::sort(things_, std::greater{}, [](const Thing& thing) { return thing.place[2]; });
    }

    /// `leaf` is where a leaf just before the lens is, from 0 at the left edge to 1 at the right. `smear` is
    /// the length of the motion blur, in pixels.
    [[nodiscard]] RowFrame film(const Pose& pose, double leaf = -1, int smear = 1) const {
        RowFrame frame{cv::Mat3b(height, width, {22, 36, 26})};
        cv::Mat1w owner(height, width, std::uint16_t{0});
        const cv::Matx33d to_camera = turn(0, 1, pose.roll) * turn(1, 2, pose.pitch) * turn(0, 2, pose.yaw);
        for (const Thing& thing : things_) {
            const cv::Vec3d at = to_camera * (thing.place - pose.place);
            const Circle c{width / 2.0 + focal * at[0] / at[2], height / 2.0 + focal * at[1] / at[2],
                           focal * thing.size / at[2]};
            if (at[2] < 0.2 || std::abs(c.x - width / 2.0) > width / 2.0 + c.radius ||
                std::abs(c.y - height / 2.0) > height / 2.0 + c.radius)
                continue;
            if (thing.fruit == 0) {
                draw_leaf(frame.image, owner, c, thing.angle + pose.roll, thing.colour);
            } else {
                draw_fruit(frame.image, owner, c, thing, pose.roll);
                frame.fruit[thing.fruit] = c;
            }
        }
        if (leaf > -1) draw_leaf(frame.image, owner, {leaf * width, height / 2.0, 170}, 1.4, {35, 85, 45});
        if (smear > 1) cv::blur(frame.image, frame.image, {smear, 1});
        std::map<int, double> shown;
        for (int y = 0; y < height; y += 2) {
            const std::uint16_t* row = owner[y];
            for (int x = 0; x < width; x += 2) {
                if (row[x] != 0) shown[row[x]] += 4;
            }
        }
        std::erase_if(frame.fruit, [&](const auto& each) {
            return 3 * shown[each.first] < CV_PI * each.second.radius * each.second.radius;
        });
        return frame;
    }

private:
    struct Thing {
        cv::Vec3d place;
        double size = 0;
        double angle = 0;
        cv::Vec3d colour;
        int fruit = 0;  ///< From 1, or 0 for a leaf.
    };

    static cv::Matx33d turn(int from, int to, double angle) {
        cv::Matx33d matrix = cv::Matx33d::eye();
        matrix(from, from) = matrix(to, to) = std::cos(angle);
        matrix(to, from) = std::sin(angle);
        matrix(from, to) = -std::sin(angle);
        return matrix;
    }

    void hang_truss(double x, bool alike, Random& random) {
        const double z = random.uniform(0.55, 1.05);
        cv::Vec3d place(x, z * random.uniform(-0.33, 0.33), z);
        const cv::Vec3d usual = random.chance(0.6) ? cv::Vec3d(32, 60, 228) : cv::Vec3d(105, 205, 170);
        const double size = random.uniform(0.026, 0.036);
        for (std::size_t left = 1 + random.index(4); left > 0; --left) {
            const auto touches = [&](const Thing& other) {
                return other.fruit != 0 && cv::norm(other.place - place) < other.size + size;
            };
            const cv::Vec3d tint(random.uniform(-15, 15), random.uniform(-25, 25), random.uniform(-22, 22));
            const cv::Vec3d colour = alike ? usual : usual + tint;
            if (std::ranges::none_of(things_, touches))
                things_.push_back(
                    {place, size * random.uniform(0.93, 1), random.uniform(-0.5, 0.5), colour, ++fruit_});
            const double angle = random.angle();
            place += 2.05 * size * cv::Vec3d(std::cos(angle), std::sin(angle), random.uniform(-0.5, 0.5));
        }
    }

    /// In sixteenths of a pixel, from the centre of the first.
    static cv::Point fine(const Circle& c, double along, double across, double angle) {
        return {cvRound(16 * (c.x - 0.5 + c.radius * (along * std::cos(angle) - across * std::sin(angle)))),
                cvRound(16 * (c.y - 0.5 + c.radius * (along * std::sin(angle) + across * std::cos(angle))))};
    }

    static void draw_leaf(cv::Mat3b& image, cv::Mat1w& owner, const Circle& c, double angle,
                          const cv::Vec3d& colour) {
        for (const double side : {-1.0, 1.0}) {
            const std::array half{fine(c, -1, 0, angle), fine(c, -0.7, 0.3 * side, angle),
                                  fine(c, -0.2, 0.4 * side, angle), fine(c, 0.4, 0.28 * side, angle),
                                  fine(c, 1, 0, angle)};
            cv::fillConvexPoly(image, half.data(), 5, colour * (1 + 0.1 * side), cv::LINE_8, 4);
            cv::fillConvexPoly(owner, half.data(), 5, 0, cv::LINE_8, 4);
        }
    }

    /// A glossy sphere, as ever smaller and brighter discs, with its calyx.
    static void draw_fruit(cv::Mat3b& image, cv::Mat1w& owner, const Circle& c, const Thing& thing,
                           double roll) {
        const auto disc = [&](cv::Mat& canvas, double size, const cv::Scalar& colour) {
            cv::circle(canvas, fine(c, -0.2 * (1 - size), -0.4 * (1 - size), roll),
                       cvRound(16 * size * c.radius), colour, cv::FILLED, cv::LINE_8, 4);
        };
        disc(owner, 1, thing.fruit);
        for (int step = 0; step < 9; ++step) {
            const double size = 1 - 0.1 * step;
            disc(image, size, thing.colour * (0.5 + 0.5 * std::sqrt(1 - 0.95 * size * size)));
        }
        disc(image, 0.1, thing.colour + cv::Vec3d::all(120));
        for (int sepal = 0; sepal < 5; ++sepal) {
            cv::line(image, fine(c, 0, -0.75, thing.angle + roll),
                     fine(c, 0.35 * std::cos(1.3 * sepal), -0.75 + 0.2 * std::sin(1.3 * sepal),
                          thing.angle + roll),
                     {35, 95, 50}, 2, cv::LINE_8, 4);
        }
    }

    std::vector<Thing> things_;
    int fruit_ = 0;
};

/// A walk along a row, with `stride` of the view between frames.
struct Walk {
    double length = 6;
    double stride = 0.02;
    double dropped = 0;  ///< The share of frames that are lost, in runs.
    double back = 0;     ///< How far the camera goes back and forth on its way.
    bool alike = false;

    /// Calls `use` with each frame and its time. The camera shakes, rolls by up to 10 degrees, turns, and
    /// comes nearer and goes back; a leaf passes before it every two seconds.
    template <class Use>
    void film(std::uint64_t seed, Use use) const {
        const DrawnRow row(length, alike, seed);
        Random random({seed, 1});
        const double speed = 0.5 * DrawnRow::span;
        for (int i = 0; i * stride * DrawnRow::span <= length; ++i) {
            if (random.chance(dropped / 4)) i += 4;
            const double time = i * stride * DrawnRow::span / speed;
            const auto wave = [&](double period) { return std::sin(2 * CV_PI * time / period + 1.0 * seed); };
            const auto shake = [&] { return random.uniform(-0.012, 0.012); };
            const Pose pose{{speed * time + back * wave(5), 0.03 * wave(1.3), 0.08 * wave(4.3)},
                            0.07 * wave(3.1) + shake(),
                            0.04 * wave(2.3) + shake(),
                            0.16 * wave(3.7) + shake()};
            use(row.film(pose, 1.3 - 1.4 * std::fmod(time, 2), 1 + 2 * static_cast<int>(random.index(4))),
                time);
        }
    }
};

/// Which ids each known fruit was given.
class IdsByFruit {
public:
    void add(const RowFrame& frame, const std::vector<TrackedDetection>& tracked) {
        for (const auto& [fruit, circle] : frame.fruit) ids_[fruit];
        for (const TrackedDetection& found : tracked) {
            const auto overlap = [&](const auto& each) {
                return circle_iou(each.second, found.detection.circle);
            };
            const auto nearest = std::ranges::max_element(frame.fruit, {}, overlap);
            if (nearest != frame.fruit.end() && overlap(*nearest) > 0.5)
                ids_[nearest->first].insert(found.id);
        }
    }

    [[nodiscard]] int fruit() const { return static_cast<int>(ids_.size()); }
    /// Those that were given any id.
    [[nodiscard]] int found() const {
        return static_cast<int>(
            std::ranges::count_if(ids_, [](const auto& each) { return !each.second.empty(); }));
    }
    [[nodiscard]] int changed() const {
        return static_cast<int>(
            std::ranges::count_if(ids_, [](const auto& each) { return each.second.size() > 1; }));
    }

private:
    std::map<int, std::set<int>> ids_;
};

}  // namespace circledet
