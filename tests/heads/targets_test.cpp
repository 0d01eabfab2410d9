#include <cmath>

#include <opencv2/core.hpp>

#include "heads/head.hpp"
#include "support.hpp"

namespace circledet {
namespace {

constexpr LossConfig dense_loss{
    .sigma = 0.33, .core = 0.7, .focal_beta = 4, .offset_weight = 1.5, .size_weight = 1.5};
constexpr LossConfig paper_loss{.focal_beta = 4, .offset_weight = 1, .size_weight = 0.1};

struct Maps {
    cv::Mat positive;
    cv::Mat negative;
    cv::Mat values;
    cv::Mat weights;
};

Maps targets_of(const std::vector<Label>& labels, const Head& head, int cells = 32) {
    std::vector<CropObject> objects;
    objects.reserve(labels.size());
    for (const Label& label : labels)
        objects.push_back({label.circle, label.box, {0, 0, 4.0 * cells, 4.0 * cells}, 0, label.crowd});
    const Targets targets = make_targets(head, objects, 4 * cells,
                                         std::holds_alternative<DenseHead>(head) ? dense_loss : paper_loss);
    const auto map = [&](const char* name) {
        return cv::Mat(targets.at(name).values, true)
            .reshape(static_cast<int>(targets.at(name).shape[2]), cells);
    };
    return {map("positive"), map("negative"), map("values"), map("weights")};
}

TEST(Targets, FollowThePaperInItsHead) {
    // A diameter of 10 cells reaches floor(2.73) = 2 cells, with sigma = 5 / 6.
    const Maps targets = targets_of({disc(41, 62, 20)}, PaperHead{});
    EXPECT_EQ(targets.positive.at<float>(15, 10), 1);
    EXPECT_EQ(cv::countNonZero(targets.positive), 1);
    EXPECT_EQ(targets.negative.at<float>(15, 10), 0);
    EXPECT_NEAR(targets.negative.at<float>(15, 11), std::pow(1 - std::exp(-0.72), 4), 1e-6);
    EXPECT_NEAR(targets.negative.at<float>(13, 11), std::pow(1 - std::exp(-3.6), 4), 1e-6);
    EXPECT_EQ(targets.negative.at<float>(15, 13), 1);
    EXPECT_EQ(targets.values.at<cv::Vec3f>(15, 10), cv::Vec3f(0.25, 0.5, 5));
    EXPECT_EQ(targets.weights.at<cv::Vec3f>(15, 10), cv::Vec3f(1, 1, 0.1F));
    EXPECT_EQ(cv::countNonZero(targets.weights.reshape(1)), 3);
}

TEST(Targets, EveryCellNearAPeakPointsAtTheCircleInTheDenseHead) {
    const Maps targets = targets_of({disc(41, 62, 16)}, DenseHead{});
    // The cell's centre is (11.5, 14.5), the circle's (10.25, 15.5), and its radius 4 cells.
    EXPECT_LT(cv::norm(targets.values.at<cv::Vec3f>(14, 11) - cv::Vec3f(-1.25 / 4, 0.25, std::log(4.0F))),
              1e-6);
    EXPECT_NEAR(cv::sum(targets.positive)[0], 1, 1e-6);
    EXPECT_NEAR(cv::sum(targets.weights)[2], 1.5, 1e-6);
}

TEST(Targets, AFruitPastTheFramePeaksOnItsPartInsideAndPointsOutside) {
    const Maps targets = targets_of({disc(-8, 62, 24)}, PaperHead{});
    EXPECT_EQ(targets.positive.at<float>(15, 2), 1);
    EXPECT_EQ(targets.values.at<cv::Vec3f>(15, 2), cv::Vec3f(-4, 0.5, 6));
    EXPECT_EQ(targets_of({disc(-8, 62, 24)}, PaperHead{.outline = Outline::box}).values.at<cv::Vec4f>(15, 2),
              cv::Vec4f(0, 0.5, 4, 12));
}

TEST(Targets, ASharedCellGoesToTheSmallerFruitInEitherOrder) {
    const Label small = disc(61, 61, 10);
    const Label large = disc(63, 61, 30);
    EXPECT_EQ(targets_of({small, large}, PaperHead{}).values.at<cv::Vec3f>(15, 15)[2], 2.5);
    EXPECT_EQ(targets_of({large, small}, PaperHead{}).values.at<cv::Vec3f>(15, 15)[2], 2.5);
}

TEST(Targets, SliversAndCrowdsAreNeitherObjectNorBackground) {
    Label crowd = disc(80, 80, 20);
    crowd.crowd = true;
    const Maps targets = targets_of({disc(-18, 30, 20), crowd}, DenseHead{});
    EXPECT_EQ(cv::countNonZero(targets.positive), 0);
    EXPECT_EQ(targets.negative.at<float>(7, 0) + targets.negative.at<float>(20, 20), 0);
    EXPECT_EQ(targets.negative.at<float>(2, 20), 1);
}

TEST(Targets, WeighAnObjectAsMuchAgainstAnotherClassAsForItsOwn) {
    const Maps targets = targets_of({disc(66, 66, 16)}, DenseHead{.classes = 2});
    const auto at = [](const cv::Mat& map, int x) { return map.at<cv::Vec2f>(16, x); };
    EXPECT_GT(at(targets.positive, 16)[0], 0.1);
    EXPECT_EQ(at(targets.negative, 16), cv::Vec2f(0, at(targets.positive, 16)[0]));
    EXPECT_THAT(at(targets.negative, 18)[1], AllOf(::testing::Lt(0.5), at(targets.negative, 18)[0]));
    EXPECT_EQ(cv::sum(targets.positive)[1], 0);
}

TEST(Targets, HaveNoCapOnTheNumberOfObjects) {
    std::vector<Label> discs;
    for (int row = 0; row < 20; ++row) {
        for (int column = 0; column < 20; ++column) discs.push_back(disc(16 + 32 * column, 16 + 32 * row, 9));
    }
    EXPECT_EQ(cv::countNonZero(targets_of(discs, PaperHead{}, 160).positive), 400);
}

}  // namespace
}  // namespace circledet
