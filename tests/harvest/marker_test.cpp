#include "circledet/marker.hpp"

#include <gtest/gtest.h>

#include "harvest/marker_scene.hpp"

namespace circledet {
namespace {

/// Blotches of all shades, with many outlines.
cv::Mat clutter(cv::Size size, cv::RNG& random) {
    cv::Mat3b ground(size / 12);
    random.fill(ground, cv::RNG::UNIFORM, 0, 200);
    cv::resize(ground, ground, size);
    return ground;
}

/// With blur, noise, and a gamma that makes black spread.
cv::Mat photograph(const MarkerScene& scene, cv::RNG& random) {
    cv::Mat3f light;
    scene.draw(clutter(scene.size, random)).convertTo(light, CV_32F, 1 / 255.0);
    cv::GaussianBlur(light, light, {}, 0.9);
    cv::Mat3f noise(scene.size);
    random.fill(noise, cv::RNG::NORMAL, 0, 0.012);
    cv::Mat image;
    cv::Mat(light.mul(light) + noise).convertTo(image, CV_8U, 255);
    return image;
}

MarkerPlane plane_in(const cv::Mat& image, const MarkerOptions& options) {
    if (const std::optional<MarkerPlane> plane = MarkerPlane::find(image, options)) return *plane;
    throw Error("no marker was found");
}

/// Of 40 mm balls over all the view but its outer tenth.
double worst_error(const MarkerScene& scene, const MarkerPlane& plane) {
    double worst = 0;
    for (const double x : {0.1, 0.3, 0.5, 0.7, 0.9}) {
        for (const double y : {0.1, 0.5, 0.9}) {
            const Circle circle =
                scene.ball(scene.in_plane({x * scene.size.width, y * scene.size.height}), 40);
            worst = std::max(worst, std::abs(plane.diameter_mm(circle).value_or(0) / 40 - 1));
        }
    }
    return worst;
}

TEST(Marker, GivesDiametersInItsPlaneWithinThreePercentUpToFortyDegreesOfTilt) {
    cv::RNG random(1);
    double worst = 0;
    for (int i = 0; i < 18; ++i) {
        const MarkerScene scene{.focal = random.uniform(700.0, 1200.0),
                                .middle = {random.uniform(-90.0, 90.0), random.uniform(-55.0, 55.0), 400},
                                .tilt = 5.0 * (i % 9),
                                .tilt_axis = random.uniform(0.0, 360.0),
                                .spin = random.uniform(0.0, 360.0)};
        const cv::Mat image = photograph(scene, random);
        const double error = worst_error(scene, plane_in(image, {50, scene.focal}));
        EXPECT_LT(error, 0.03) << "scene " << i;
        worst = std::max(worst, error);
        if (scene.tilt >= 15) {
            EXPECT_LT(worst_error(scene, plane_in(image, {50})), 0.03) << "no focal length, scene " << i;
        }
    }
    RecordProperty("worst_percent", std::to_string(100 * worst));
}

TEST(Marker, IsFoundSteepSmallLargeDimAndMirrored) {
    cv::RNG random(2);
    for (const MarkerScene& scene :
         {MarkerScene{.tilt = 70, .spin = 20}, MarkerScene{.middle = {0, 0, 1500}, .spin = 33},
          MarkerScene{.middle = {0, 0, 100}, .tilt = 10}}) {
        const cv::Mat image = scene.draw(clutter(scene.size, random));
        cv::Mat mirrored;
        cv::flip(image, mirrored, 1);
        for (const cv::Mat& each : {image, mirrored, cv::Mat(image * 0.2)}) {
            const MarkerPlane plane = plane_in(each, {50, scene.focal});
            EXPECT_NEAR(plane.diameter_mm(scene.ball(scene.middle, 20)).value_or(0), 20, 0.4) << scene.middle;
        }
    }
}

TEST(Marker, HasItsCornersInContinuousPixels) {
    const MarkerScene scene{.middle = {0, 0, 450}};  // Two pixels to a millimetre.
    const auto corners = plane_in(scene.draw(cv::Mat3b(scene.size, {0, 90, 0})), {50}).corners();
    EXPECT_LT(cv::norm(corners[0] - cv::Point2d(430, 310)), 0.1);
    EXPECT_LT(cv::norm(corners[2] - cv::Point2d(530, 410)), 0.1);
}

TEST(Marker, GivesNoSizeBeyondItsHorizonOrFarFromATinyOne) {
    cv::RNG random(3);
    const MarkerScene steep{.tilt = 70};
    const MarkerPlane plane = plane_in(photograph(steep, random), {50});
    EXPECT_NE(plane.diameter_mm({480, 10, 9}).has_value(), plane.diameter_mm({480, 710, 9}).has_value());
    const MarkerPlane tiny = plane_in(photograph({.middle = {0, 0, 1400}}, random), {50});
    EXPECT_TRUE(tiny.diameter_mm({520, 360, 9}));
    EXPECT_FALSE(tiny.diameter_mm({4000, 360, 9}));
}

TEST(Marker, IsNotSeenInClutterInOtherSquaresOrWhenPartlyHidden) {
    cv::RNG random(4);
    const MarkerScene scene;
    const cv::Mat other = scene.draw(clutter(scene.size, random));
    other(cv::Rect(480, 322, 38, 38)) = cv::Scalar::all(225);
    cv::Mat hidden = scene.draw(clutter(scene.size, random));
    cv::circle(hidden, {430, 310}, 60, {40, 120, 40}, cv::FILLED);
    for (const cv::Mat& image : {clutter(scene.size, random), other, hidden, cv::Mat(cv::Mat1b(1, 5000, 9))})
        EXPECT_FALSE(MarkerPlane::find(image, {50}));
    EXPECT_THROW(MarkerPlane::find(other, {0}), Error);
    EXPECT_THROW(MarkerPlane::find({}, {50}), Error);
}

}  // namespace
}  // namespace circledet
