#include "circledet/depth.hpp"

#include <cmath>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "circledet/finding.hpp"
#include "support.hpp"

namespace circledet {
namespace {

const Intrinsics camera{.fx = 460, .fy = 460, .cx = 239.5, .cy = 179.5, .width = 480, .height = 360};

struct View {
    cv::Mat1f depth = cv::Mat1f(360, 480, 1500.0F);
    Circle circle;  ///< As a box around its outline gives it.
};

/// Traces a sphere in front of a wall.
View render(const cv::Vec3d& centre, double radius) {
    View view;
    std::vector<cv::Point> covered;
    const cv::Point middle(cvRound(camera.cx + camera.fx * centre[0] / centre[2]),
                           cvRound(camera.cy + camera.fy * centre[1] / centre[2]));
    for (int y = std::max(0, middle.y - 70); y < std::min(360, middle.y + 70); ++y) {
        for (int x = std::max(0, middle.x - 70); x < std::min(480, middle.x + 70); ++x) {
            const cv::Vec3d ray((x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1);
            const double reach =
                ray.dot(centre) * ray.dot(centre) - ray.dot(ray) * (centre.dot(centre) - radius * radius);
            if (reach < 0) continue;
            view.depth(y, x) = static_cast<float>((ray.dot(centre) - std::sqrt(reach)) / ray.dot(ray));
            covered.emplace_back(x, y);
        }
    }
    const cv::Rect2d box = cv::boundingRect(covered);
    view.circle = circle_from_box({box.x, box.y, box.br().x, box.br().y}, {0, 0, 480, 360});
    return view;
}

void expect_located(const cv::Mat& depth, double mm_per_unit, const Circle& circle, const cv::Vec3d& centre,
                    double radius) {
    const Sphere sphere =
        DepthImage(depth, mm_per_unit, camera, depth.size()).locate(circle).value_or(Sphere{});
    EXPECT_LT(cv::norm(cv::Vec3d(sphere.position_mm.data()) - centre), 3);
    EXPECT_NEAR(sphere.diameter_mm, 2 * radius, 3);
}

TEST(Locate, IsWithinThreeMillimetresDespiteLeavesNoiseHolesAndALooseCircle) {
    Random random({11});
    for (int trial = 0; trial < 60; ++trial) {
        const double z = random.uniform(350, 700);
        const cv::Vec3d centre(z * random.uniform(-0.35, 0.35), z * random.uniform(-0.22, 0.22), z);
        const double radius = random.uniform(22, 40);
        View view = render(centre, radius);
        // A tilted leaf covers all beyond a chord at 0.265 radii, which is a third of the disc.
        const double angle = random.angle();
        const double gap = random.uniform(8, 60);
        const auto [cx, cy, r] = view.circle;
        for (int y = cvRound(cy - 1.3 * r); y < cy + 1.3 * r; ++y) {
            for (int x = cvRound(cx - 1.3 * r); x < cx + 1.3 * r; ++x) {
                if (x < 0 || y < 0 || x >= 480 || y >= 360) continue;
                const double beyond =
                    ((x + 0.5 - cx) * std::cos(angle) + (y + 0.5 - cy) * std::sin(angle)) / r - 0.265;
                const double seen = beyond > 0 ? z - radius - gap - 10 * beyond : view.depth(y, x);
                view.depth(y, x) =
                    random.chance(0.15) ? 0 : static_cast<float>(seen + random.uniform(-3.5, 3.5));
            }
        }
        cv::Mat whole;
        view.depth.convertTo(whole, CV_16U);
        const Circle loose{cx + r * random.uniform(-0.05, 0.05), cy + r * random.uniform(-0.05, 0.05),
                           r * random.uniform(0.95, 1.12)};
        expect_located(whole, 1, loose, centre, radius);
    }
}

TEST(Locate, UsesTheRestOfTheDiscWhenItsCentreIsAHoleOrALeaf) {
    for (const double middle : {0.0, 400.0, std::nan("")}) {
        View view = render({40, -30, 500}, 35);
        cv::circle(view.depth, cv::Point2d(view.circle.x, view.circle.y), cvRound(view.circle.radius * 0.55),
                   middle, cv::FILLED);
        expect_located(view.depth / 1000, 1000, view.circle, {40, -30, 500}, 35);
    }
}

TEST(Locate, ReportsNothingWhereThereIsNoDepth) {
    View view = render({0, 0, 500}, 35);
    cv::circle(view.depth, {240, 180}, 50, 0, cv::FILLED);
    EXPECT_FALSE(DepthImage(view.depth, 1, camera, {480, 360}).locate(view.circle));
}

/// The share of a disc that lies beyond a chord at `distance` radii from its centre.
double share_beyond(double distance) {
    return (std::acos(distance) - distance * std::sqrt(1 - distance * distance)) / CV_PI;
}

TEST(Locate, SaysHowMuchOfTheFruitALeafOrTheFrameHides) {
    for (const double chord : {0.999, 0.6, 0.2, -0.2}) {
        View view = render({0, 0, 500}, 35);
        const int edge = cvRound(view.circle.x + chord * view.circle.radius);
        const auto visible = [&](const cv::Mat& depth) {
            Intrinsics cropped = camera;
            cropped.width = depth.cols;
            return DepthImage(depth, 1, cropped, depth.size())
                .locate(view.circle)
                .value_or(Sphere{.visible = -1})
                .visible;
        };
        if (chord > 0.5) {
            EXPECT_NEAR(visible(view.depth.colRange(0, edge)), 1 - share_beyond(chord), 0.04) << chord;
        }
        view.depth.colRange(edge, 480) = 430;
        EXPECT_NEAR(visible(view.depth), 1 - share_beyond(chord), 0.04) << chord;
    }
}

TEST(Locate, IsLessSureOfLessSkinAndOfAFlatThing) {
    const auto confidence = [](const View& view) {
        return DepthImage(view.depth, 1, camera, {480, 360})
            .locate(view.circle)
            .value_or(Sphere{.confidence = 0})
            .confidence;
    };
    View view = render({0, 0, 500}, 35);
    EXPECT_GT(confidence(view), 0.9);
    view.depth.colRange(240, 480) = 0;
    EXPECT_NEAR(confidence(view), 0.5, 0.07);
    cv::circle(view.depth, {240, 180}, 33, 470, cv::FILLED);
    EXPECT_LT(confidence(view), 0.5);
}

TEST(DropBeyond, DropsFarFruitThatNoSphereFitsAndKeepsThatOfUnknownDepth) {
    // Depth as noisy as a stereo camera's in the next row, and no depth at all.
    cv::Mat1f noisy(360, 480);
    cv::RNG(1).fill(noisy, cv::RNG::UNIFORM, 1500, 4500);
    noisy.colRange(0, 200) = 0;
    std::vector<Finding> findings = findings_of({{{100, 180, 6}, 0.9}, {{300, 180, 6}, 0.9}}, {"tomato"});
    locate(findings, DepthImage(noisy, 1, camera, {480, 360}));
    EXPECT_FALSE(findings[1].sphere);
    drop_beyond(findings, 4000);
    EXPECT_THAT(findings, SizeIs(2));
    drop_beyond(findings, 1000);
    ASSERT_THAT(findings, SizeIs(1));
    EXPECT_EQ(findings[0].detection.circle.x, 100);
}

TEST(DropBeyond, JudgesFruitWithNoDepthByItsSizeAmongTheOthers) {
    cv::Mat1f depth = cv::Mat1f::zeros(360, 480);
    // Like the three at 0.5 m, these two would be at 0.5 and 2.5 m.
    std::vector<Detection> seen{{{100, 60, 32}}, {{240, 60, 6.4}}};
    for (const double x : {-100, 0, 100}) {
        const View view = render({x, 60, 500}, 35);
        view.depth.copyTo(depth, view.depth < 1000);
        seen.push_back({view.circle});
    }
    const auto kept = [&](double limit) {
        std::vector<Finding> findings = findings_of(seen, {"tomato"});
        locate(findings, DepthImage(depth, 1, camera, {480, 360}));
        drop_beyond(findings, limit);
        return findings.size();
    };
    EXPECT_EQ(kept(2000), 5);
    EXPECT_EQ(kept(900), 4);
    seen.pop_back();
    EXPECT_EQ(kept(900), 4);
}

TEST(DepthImage, RefusesAnotherSizeAndAnImplausibleScale) {
    const View view;
    EXPECT_THAT(error_of([&] { DepthImage(view.depth, 1, camera, {960, 720}); }), HasSubstr("aligned"));
    EXPECT_THAT(error_of([&] { DepthImage(view.depth.rowRange(0, 100), 1, camera, {480, 100}); }),
                HasSubstr("intrinsics are for 480 x 360"));
    EXPECT_THAT(error_of([&] { DepthImage(view.depth, 10, camera, {480, 360}); }), HasSubstr("0.1 to 10 m"));
    EXPECT_THAT(error_of([&] { DepthImage(view.depth, 0.001, camera, {480, 360}); }),
                HasSubstr("0.1 to 10 m"));
}

/// Draws the near side of a sphere by OpenCV's own projection through the lens.
View project(const Intrinsics& lens, const cv::Vec3d& centre, double radius) {
    std::vector<cv::Point3d> skin;
    for (int i = 0; i < 120; ++i) {
        for (int j = 0; j < 360; ++j) {
            const double tilt = CV_PI * i / 120;
            const double turn = CV_PI * j / 180;
            const cv::Vec3d out(std::sin(tilt) * std::cos(turn), std::cos(tilt),
                                std::sin(tilt) * std::sin(turn));
            if (out.dot(centre + radius * out) < 0) skin.emplace_back(centre + radius * out);
        }
    }
    const cv::Matx33d matrix(lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1);
    std::vector<cv::Point2d> pixels;
    if (lens.lens == Lens::fisheye) {
        cv::fisheye::projectPoints(skin, pixels, cv::Vec3d(), cv::Vec3d(), matrix,
                                   cv::Vec4d(lens.distortion.data()), lens.skew / lens.fx);
    } else {
        cv::projectPoints(skin, cv::Vec3d(), cv::Vec3d(), matrix, lens.distortion, pixels);
    }
    View view;
    const std::vector<cv::Point> covered(pixels.begin(), pixels.end());
    for (std::size_t i = 0; i < skin.size(); ++i) view.depth(covered[i]) = static_cast<float>(skin[i].z);
    const cv::Rect2d box = cv::boundingRect(covered);
    view.circle = circle_from_box({box.x, box.y, box.br().x, box.br().y}, {0, 0, 480, 360});
    return view;
}

TEST(Locate, UndoesStrongDistortionAndAFisheyeFarFromTheAxis) {
    const cv::Vec3d centre(190, -110, 350);
    for (const auto& [kind, distortion, skew] : std::vector<std::tuple<Lens, std::array<double, 8>, double>>{
             {Lens::pinhole, {-0.35, 0.12, 0.004, -0.003, -0.01}, 0},
             {Lens::pinhole, {0.6, -2.7, 0, 0, 1.6, 0.5, -2.5, 1.5}, 0},
             {Lens::fisheye, {}, 0},
             {Lens::fisheye, {-0.05, 0.08, -0.04, 0.01}, 20}}) {
        const Intrinsics lens{
            .fx = 300, .fy = 305, .cx = 242, .cy = 177, .distortion = distortion, .lens = kind, .skew = skew};
        const View view = project(lens, centre, 35);
        const Sphere sphere =
            DepthImage(view.depth, 1, lens, {480, 360}).locate(view.circle).value_or(Sphere{});
        EXPECT_LT(cv::norm(cv::Vec3d(sphere.position_mm.data()) - centre), 3) << distortion[0];
        EXPECT_NEAR(sphere.diameter_mm, 70, 3) << distortion[0];
    }
}

TEST(Locate, ReportsNothingWhereTheLensModelFoldsBack) {
    // r (1 - r r) reaches no further than 0.385, which is 177 pixels.
    Intrinsics lens = camera;
    lens.distortion[0] = -1;
    const View view = render({200, 100, 500}, 35);
    EXPECT_FALSE(DepthImage(view.depth, 1, lens, {480, 360}).locate(view.circle));
}

TEST(DepthImage, RefusesIntrinsicsThatDoNotFitThePhoto) {
    const auto error_with = [](const Intrinsics& lens) {
        return error_of([&] { DepthImage(cv::Mat1w(480, 640, 500), 1, lens, {640, 480}); });
    };
    for (const cv::Size2d other : {cv::Size2d(1280, 960), {320, 240}, {848, 480}, {640, 360}, {480, 640}}) {
        EXPECT_THAT(error_with({.fx = 600, .fy = 600, .cx = other.width / 2, .cy = other.height / 2}),
                    HasSubstr("principal point"));
    }
    EXPECT_THAT(error_with({.fx = 4.2, .fy = 4.2, .cx = 320, .cy = 240}), HasSubstr("in pixels"));
    EXPECT_EQ(error_with({.fx = 600, .fy = 600, .cx = 345, .cy = 220, .width = 640}), "");
    EXPECT_EQ(error_with({.fx = 600, .fy = 600, .cx = 200, .cy = 240, .width = 640, .height = 480}), "");
}

}  // namespace
}  // namespace circledet
