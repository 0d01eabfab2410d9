#include "harvest/smear.hpp"

#include "drawn_row.hpp"
#include "support.hpp"

namespace circledet {
namespace {

cv::Mat smeared(const cv::Mat& image, const cv::Mat& path) {
    cv::Mat result;
    cv::filter2D(image, result, -1, path / cv::sum(path)[0]);
    return result;
}

const cv::Mat sideways = cv::Mat::ones(1, 7, CV_32F);

TEST(Smear, IsFoundInAnyDirectionAndAtAnyResolution) {
    const cv::Mat sharp = DrawnRow(2, false, 6).film({{1, 0, 0}}).image;
    for (const cv::Mat& path : {sideways, cv::Mat(sideways.t()), cv::Mat(cv::Mat::eye(7, 7, CV_32F))})
        EXPECT_NEAR(measure_smear(smeared(sharp, path)), 7, 2) << path.size();
    cv::Mat large;
    cv::resize(smeared(sharp, sideways), large, {}, 3, 3);
    EXPECT_NEAR(measure_smear(large), 21, 6);
}

TEST(Smear, IsNotFoundInAFrameThatIsSharpSoftStripedOrBlank) {
    const cv::Mat sharp = DrawnRow(2, false, 6).film({{1, 0, 0}}).image;
    EXPECT_LT(measure_smear(sharp), 1);
    EXPECT_LT(measure_smear(smeared(sharp, cv::Mat::ones(7, 7, CV_32F))), 1);
    const cv::Mat1b stakes(384, 512, 40);
    EXPECT_EQ(measure_smear(stakes), 0);
    for (int x = 0; x < 490; x += 37) stakes.colRange(x, x + 15).setTo(200);
    EXPECT_EQ(measure_smear(stakes), 0);
}

/// The count of a pan in which all circles have one radius and score, against a threshold of 0.3.
int count_in_pan(bool smear, int stride, double radius, double score) {
    cv::Mat wall = DrawnRow(2, false, 6).film({{1, 0, 0}}).image;
    if (smear) wall = smeared(wall, sideways);
    Tracker tracker;
    for (int left = 0; left <= 120; left += stride)
        tracker.update(wall.colRange(left, left + 380), {{{250.0 - left, 200, radius}, score}});
    return tracker.counts()[0];
}

TEST(Smear, ExcusesOnlyASmallFruitThatJustMissesTheThresholdInItsFewViews) {
    EXPECT_EQ(count_in_pan(true, 120, 15, 0.25), 1);
    EXPECT_EQ(count_in_pan(false, 120, 15, 0.25), 0);
    EXPECT_EQ(count_in_pan(true, 120, 50, 0.25), 0);
    EXPECT_EQ(count_in_pan(true, 120, 15, 0.15), 0);
    EXPECT_EQ(count_in_pan(true, 10, 15, 0.25), 0);
}

TEST(Smear, IsNoDoubtAboutAFruitThatTheSharpFramesFind) {
    const cv::Mat sharp = DrawnRow(2, false, 6).film({{1, 0, 0}}).image;
    for (const bool smear : {false, true}) {
        const cv::Mat others = smear ? smeared(sharp, sideways) : sharp;
        Tracker tracker;
        for (int i = 0; i < 16; ++i)
            tracker.update(i % 4 == 0 ? sharp : others, {{{250, 200, 15}, i % 4 == 0 ? 0.35 : 0.25}});
        EXPECT_EQ(tracker.counts()[0], smear ? 1 : 0);
    }
}

}  // namespace
}  // namespace circledet
