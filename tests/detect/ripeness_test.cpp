#include "circledet/ripeness.hpp"

#include <cmath>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

namespace circledet {
namespace {

using enum RipenessStage;
using Stages = std::vector<std::optional<RipenessStage>>;

// In BGR.
const cv::Scalar leaf(45, 105, 60);
const cv::Scalar green_skin(85, 165, 135);
const cv::Scalar yellow_skin(50, 150, 200);
const cv::Scalar red_skin(35, 45, 195);

Detection put(cv::Mat& image, cv::Point at, int radius, const cv::Scalar& skin, double score = 0.9) {
    cv::circle(image, at, radius, skin, cv::FILLED);
    return {.circle = {at.x + 0.5, at.y + 0.5, radius + 0.5}, .score = score};
}

Stages stages_in(const cv::Mat& image, std::vector<Detection> fruit, const StageCuts& cuts = {},
                 ChannelOrder order = ChannelOrder::bgr) {
    measure_ripeness(image, fruit, cuts, order);
    Stages stages;
    for (const Detection& each : fruit) {
        EXPECT_EQ(each.stage.has_value(), each.ripeness.has_value());
        stages.push_back(each.stage);
    }
    return stages;
}

/// A fruit of each stage among leaves, above a grey gutter.
class Ripeness : public ::testing::Test {
protected:
    Ripeness() { image.rowRange(170, 200) = cv::Scalar::all(190); }

    cv::Mat image{200, 300, CV_8UC3, leaf};
    std::vector<Detection> fruit{put(image, {50, 80}, 30, green_skin), put(image, {150, 80}, 30, yellow_skin),
                                 put(image, {250, 80}, 30, red_skin)};
    Stages all{green, turning, ripe};
};

TEST_F(Ripeness, NamesTheStagesInAnyChannelOrderByTheCutsGiven) {
    EXPECT_EQ(stages_in(image, fruit), all);
    EXPECT_EQ(stages_in(image, fruit, {0.7, 0.8}), (Stages{green, green, ripe}));
    cv::Mat rgba;
    cv::cvtColor(image, rgba, cv::COLOR_BGR2RGBA);
    EXPECT_EQ(stages_in(rgba, fruit, {}, ChannelOrder::rgb), all);
    EXPECT_THROW(stages_in(image, fruit, {0.8, 0.3}), Error);
    EXPECT_THROW(stages_in(image, {{.circle = {NAN, 0, 1}}}), Error);
}

TEST_F(Ripeness, RisesFromGreenThroughYellowToRed) {
    double before = -1;
    for (int hue = 80; hue >= 0; hue -= 10) {
        put(image, {150, 80}, 30,
            hue > 60 ? cv::Scalar(20, 200, 380 - 3 * hue) : cv::Scalar(20, 20 + 3 * hue, 200));
        measure_ripeness(image, fruit);
        EXPECT_GT(fruit[1].ripeness.value_or(-1), before) << hue;
        before = std::min(fruit[1].ripeness.value_or(-1), 0.999);
    }
    EXPECT_EQ(fruit[1].ripeness, 1);
}

TEST_F(Ripeness, AllowsForDimMagentaWarmAndCoolLight) {
    for (const cv::Scalar& light :
         {cv::Scalar::all(0.2), {1, 0.75, 1}, {0.85, 0.75, 1}, {0.82, 0.9, 1}, {1, 0.9, 0.82}}) {
        cv::Mat lit;
        cv::multiply(image, light, lit);
        const Stages stages = stages_in(lit, fruit);
        EXPECT_EQ(stages[0], green) << light;
        EXPECT_EQ(stages[2], ripe) << light;
    }
}

TEST_F(Ripeness, LooksPastHighlightsAndALeaf) {
    for (const int x : {50, 150, 250}) {
        cv::circle(image, {x + 5, 75}, 13, cv::Scalar::all(245), cv::FILLED);
        image(cv::Rect(x - 40, 40, 33, 80)) = leaf;
    }
    EXPECT_EQ(stages_in(image, fruit), all);
}

TEST_F(Ripeness, TakesNoColourFromTheFruitInFront) {
    fruit[0].score = 0.5;
    fruit.push_back(put(image, {68, 80}, 30, red_skin));
    EXPECT_EQ(stages_in(image, fruit), (Stages{green, turning, ripe, ripe}));
}

TEST_F(Ripeness, KeepsTheColourOfACloseUpThatIsAllFruitOrAllLeaf) {
    for (const auto& [skin, stage] :
         {std::pair{green_skin, green}, {yellow_skin, turning}, {red_skin, ripe}, {{70, 40, 200}, ripe}}) {
        for (const cv::Scalar& ground :
             {skin, leaf, red_skin, cv::Scalar(70, 100, 150), cv::Scalar::all(255)}) {
            image = ground;
            EXPECT_EQ(stages_in(image, {put(image, {150, 100}, 60, skin)}), Stages{stage})
                << skin << " on " << ground;
        }
    }
}

TEST_F(Ripeness, IsUnsetWhereNoColourShows) {
    EXPECT_EQ(stages_in(image, {{.circle = {-50, 80, 20}}, {.circle = {305, 80, 70}}})[0], std::nullopt);
    measure_ripeness(image, fruit);
    cv::cvtColor(image, image, cv::COLOR_BGR2GRAY);
    EXPECT_EQ(stages_in(image, fruit), Stages(3));
    cv::cvtColor(image, image, cv::COLOR_GRAY2BGR);
    EXPECT_EQ(stages_in(image, fruit), Stages(3));
}

}  // namespace
}  // namespace circledet
