#include "detect/scales.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <opencv2/core.hpp>

#include "detect/agreement.hpp"
#include "detect/multi_scale.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using ::testing::DoubleNear;

const ModelInfo info{.working_size = 512, .multi_scale = true, .threshold = 0.45};

/// The size of each pass over an image, if the first finds `first` and the others nothing.
std::vector<cv::Size> passes_over(cv::Size image, std::vector<Detection> first = {}) {
    std::vector<cv::Size> passes;
    const auto search = [&](const cv::Mat&, const Tile& tile, double) {
        passes.push_back(tile.size);
        return std::exchange(first, {});
    };
    StageTimes times;
    search_scales(cv::Mat::zeros(image, CV_8U), info, info.threshold, search, times);
    return passes;
}

std::vector<Detection> row_of(int count, double radius, double score = 0.8) {
    std::vector<Detection> row(count, {.circle = {0, 200, radius}, .score = score});
    for (int i = 0; i < count; ++i) row[i].circle.x = 100 + 3 * radius * i;
    return row;
}

TEST(Scales, ASmallImageTakesOnePassUnlessItShowsObjectsOfAnAwkwardSize) {
    const cv::Size frame(512, 512);
    EXPECT_THAT(passes_over(frame), ElementsAre(frame));
    EXPECT_THAT(passes_over({500, 250}), ElementsAre(cv::Size(512, 256)));
    EXPECT_THAT(passes_over(frame, row_of(4, 25)), ElementsAre(frame));
    EXPECT_THAT(passes_over(frame, row_of(2, 7)), ElementsAre(frame));
    EXPECT_THAT(passes_over(frame, row_of(9, 7, 0.2)), ElementsAre(frame));
    EXPECT_THAT(passes_over(frame, row_of(9, 7)), ElementsAre(frame, frame * 2));
    EXPECT_THAT(passes_over(frame, row_of(1, 200)), ElementsAre(frame, frame / 2, frame / 4));
}

TEST(Scales, NoShapeOfImageTakesMuchMoreThanSixteenFrames) {
    std::vector<cv::Size> images{{4000, 3000}, {4000, 4000}, {2015, 2015}, {16000, 900},
                                 {16384, 248}, {3, 9000},    {900000, 1}};
    Random random({1});
    for (int i = 0; i < 40; ++i)
        images.emplace_back(cvRound(std::exp(random.uniform(6, 8.6))),
                            cvRound(std::exp(random.uniform(5, 8.3))));
    for (const cv::Size image : images) {
        double frames = 0;
        for (const cv::Size pass : passes_over(image, row_of(9, 7))) {
            const double padded = std::ceil(pass.width / 32.0) * std::ceil(pass.height / 32.0) / (16 * 16);
            EXPECT_LT(padded, 6) << image;
            frames += padded;
        }
        EXPECT_LT(frames, 20) << image;
    }
}

TEST(Scales, ALargeImageGetsABoundedNumberOfCloserLooksAtDoubtfulSmallObjects) {
    const auto looks_at = [](int count, double radius, double score) {
        std::vector<Detection> found(count, {.score = score});
        for (int i = 0; i < count; ++i)
            found[i].circle = {50.0 + 60 * (i % 15), 50.0 + 60 * (i - i % 15) / 15.0, radius};
        return std::ranges::count(passes_over({4000, 3000}, found), cv::Size(96, 96));
    };
    EXPECT_EQ(looks_at(5, 7, 0.3), 5);
    EXPECT_EQ(looks_at(5, 10, 0.9), 0);
    EXPECT_EQ(looks_at(5, 20, 0.4), 0);
    EXPECT_EQ(looks_at(150, 7, 0.3), 85);  // Three frames hold 85.3 of them.
}

TEST(Agreement, CountsOnlyTheScalesThatCouldHaveSeenAnObject) {
    const auto score_if_missed_at = [](double scale) {
        return merge_scales({{1, row_of(1, 20)}, {scale, {}}}, 0.45).at(0).score;
    };
    EXPECT_NEAR(score_if_missed_at(0.1), 0.8, 0.01);
    EXPECT_NEAR(score_if_missed_at(20), 0.8, 0.01);
    EXPECT_NEAR(score_if_missed_at(2), 0.8 / std::pow(2, 0.25), 1e-9);
    const auto elsewhere = [](const Circle&) { return false; };
    EXPECT_NEAR(merge_scales({{1, row_of(1, 20)}, {2, {}, elsewhere}}, 0.45).at(0).score, 0.8, 1e-9);
}

TEST(Agreement, AveragesCirclesBoxesAndClasses) {
    const Detection sure{{100, 100, 20}, 0.6, 0, {0.6, 0.5}, Box{80, 80, 120, 120}};
    const Detection other{{103, 100, 23}, 0.3, 1, {0.0, 0.3}, Box{83, 80, 126, 120}};
    const std::vector<Detection> merged = merge_scales({{1, {sure}}, {2, {other}}}, 0.45);
    ASSERT_THAT(merged, SizeIs(1));
    EXPECT_THAT(merged[0].circle, near({101, 100, 21}, 1e-9));
    EXPECT_NEAR(merged[0].box.value_or(Box{}).x1, 122, 1e-9);
    // The classes' means are 1.2 / 3 and 1.3 / 3.
    const double score = std::pow((0.1296 + 0.0081) / 2, 0.25);
    EXPECT_EQ(merged[0].class_id, 1);
    EXPECT_THAT(merged[0].class_scores,
                ElementsAre(DoubleNear(score * 12 / 13, 1e-9), DoubleNear(score, 1e-9)));
}

TEST(Agreement, DropsASpotOnAnObjectTooLargeForTheScaleThatFoundTheSpot) {
    EXPECT_THAT(merge_scales({{1, row_of(1, 20)}, {0.1, row_of(1, 400)}}, 0.45), SizeIs(1));
    EXPECT_THAT(merge_scales({{1, row_of(1, 20)}, {0.5, row_of(1, 60)}}, 0.45), SizeIs(2));
}

}  // namespace
}  // namespace circledet
