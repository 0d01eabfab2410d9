#include "report/overlay.hpp"

#include <opencv2/core.hpp>

#include "report/annotate.hpp"
#include "report/class_captions.hpp"
#include "report/palette.hpp"
#include "support.hpp"

namespace circledet {
namespace {

const cv::Vec3b ground = cv::Vec3b::all(100);

bool is_drawn_on(const cv::Mat3b& image, cv::Rect region) {
    return cv::norm(image(region), cv::Mat3b(region.size(), ground)) > 0;
}

TEST(Overlay, DrawsARingOnItsCircleAndNothingElsewhere) {
    cv::Mat3b image(60, 80, cv::Vec3b::all(100));
    const Circle circle{70.5, 20.5, 25};  // It leaves the image on two sides.
    draw_marks(image, {{circle, {255, 255, 0}}, {{-1e7, 1e7, 5}, {}, "far"}, {{40, 30, 1e7}}});
    for (int y = 0; y < image.rows; ++y) {
        for (int x = 0; x < image.cols; ++x) {
            const double off = std::abs(std::hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) - circle.radius);
            if (off > 0.25 && off < 2.25) continue;
            ASSERT_EQ(image(y, x), off < 1 ? cv::Vec3b(255, 255, 0) : cv::Vec3b::all(100)) << x << ", " << y;
        }
    }
}

TEST(Overlay, CaptionsAClassInLettersThatItsFontHas) {
    EXPECT_THAT(class_captions({"half ripe", "Grün", "未熟", "gr\xFCn"}),
                ElementsAre("half ripe", "Grun", "class 3", "class 4"));
}

TEST(Overlay, CaptionsHideNoFruitInACrowd) {
    std::vector<Mark> marks;
    for (int i = 0; i < 60; ++i) {
        const cv::Point at(20 + 29 * (i % 20), 100 + 45 * (i / 20));
        marks.push_back({{1.0 * at.x, 1.0 * at.y, 14}, {0, 0, 255}, std::to_string(i + 1), ": 50 mm"});
    }
    cv::Mat3b image(300, 600, ground);
    draw_marks(image, marks);
    for (const Mark& mark : marks) {
        const cv::Point at(cv::Point2d(mark.circle.x, mark.circle.y));
        EXPECT_FALSE(is_drawn_on(image, {at - cv::Point(8, 8), cv::Size(16, 16)})) << mark.caption;
    }
    EXPECT_TRUE(is_drawn_on(image, {0, 72, 600, 10}));
}

TEST(Overlay, TheLegendTakesACornerWithoutFruitButStaysPutInAVideo) {
    ImageResult result{.width = 400, .height = 300, .classes = {"tomato"}};
    result.findings = {{.detection = {.circle = {30, 30, 25}, .ripeness = 1, .stage = RipenessStage::ripe}}};
    for (const bool video : {false, true}) {
        if (video) result.frame = 0;
        cv::Mat3b image(300, 400, ground);
        annotate(image, result, result.classes);
        EXPECT_EQ(is_drawn_on(image, {20, 20, 20, 20}), video);
        EXPECT_EQ(is_drawn_on(image, {360, 0, 40, 40}), !video);
    }
}

TEST(Overlay, ClassesThatAreNamedForStagesHaveTheirColours) {
    const std::vector<cv::Scalar> colours =
        class_colours({"b_fully_ripened", "unripe", "Semi-ripe", "red", "RBC"});
    const auto [ripe, unripe] = std::pair(colours[0], colours[1]);
    EXPECT_GT(ripe[2], 2 * ripe[1]);
    EXPECT_GT(unripe[1], 2 * unripe[2]);
    EXPECT_EQ(colours[2], stage_colour(RipenessStage::turning));
    for (std::size_t i = 0; i < colours.size(); ++i)
        EXPECT_EQ(std::ranges::count(colours, colours[i]), 1) << i;
}

}  // namespace
}  // namespace circledet
