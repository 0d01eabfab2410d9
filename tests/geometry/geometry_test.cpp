#include <algorithm>

#include "geometry/tiling.hpp"
#include "support.hpp"

namespace circledet {
namespace {

TEST(CircleIou, IsExactForCrossingNestedAndSeparateCircles) {
    EXPECT_NEAR(circle_iou({0, 0, 1}, {1, 0, 1}), 0.24300979, 1e-8);
    EXPECT_NEAR(circle_iou({0, 0, 10}, {6, 8, 5}), 0.09808295, 1e-8);
    EXPECT_DOUBLE_EQ(circle_iou({0, 0, 10}, {0, 0, 5}), 0.25);
    EXPECT_DOUBLE_EQ(circle_iou({0, 0, 10}, {5, 0, 5}), 0.25);
    EXPECT_DOUBLE_EQ(circle_iou({3, 4, 2}, {3, 4, 2}), 1);
    EXPECT_EQ(circle_iou({0, 0, 1}, {2, 0, 1}), 0);
    EXPECT_EQ(circle_iou({0, 0, 0}, {0, 0, 0}), 0);
}

TEST(CircleFromBox, TakesTheMeanSideInsideTheFrameAndTheUncutSideAtItsEdge) {
    const Box frame{0, 0, 100, 80};
    EXPECT_EQ(circle_from_box({10, 20, 40, 40}, frame), (Circle{25, 30, 12.5}));
    EXPECT_EQ(circle_from_box({0, 10, 10, 50}, frame), (Circle{-10, 30, 20}));
    EXPECT_EQ(circle_from_box({1, 10, 10, 50}, frame), (Circle{-10, 30, 20}));  // LabelImg's minimum is 1.
    EXPECT_EQ(circle_from_box({30, 70, 70, 80}, frame), (Circle{50, 90, 20}));
    EXPECT_EQ(circle_from_box({70, 70, 100, 80}, frame), (Circle{85, 85, 15}));
    EXPECT_EQ(circle_from_box({0, 10, 44, 50}, frame),
              (Circle{22, 30, 21}));  // It touches, but lost nothing.
}

TEST(Suppress, AgreesWithComparingEveryPair) {
    for (const double limit : {0.1, 0.5, 0.8}) {
        Random random({7});
        std::vector<Detection> all(600);
        for (Detection& d : all)
            d = {{random.uniform(-50, 300), random.uniform(-50, 300), random.log_uniform(0.5, 120)},
                 random.uniform()};
        const std::vector<Detection> kept = suppress(all, limit);
        std::ranges::sort(all, std::greater{}, &Detection::score);
        std::vector<Detection> expected;
        for (const Detection& d : all) {
            if (std::ranges::none_of(
                    expected, [&](const Detection& e) { return circle_iou(d.circle, e.circle) > limit; }))
                expected.push_back(d);
        }
        EXPECT_LT(kept.size(), all.size());
        EXPECT_EQ(kept, expected);
    }
}

TEST(TileStarts, AreTheFewestThatOverlapEnough) {
    EXPECT_THAT(tile_starts(720, 300, 60), ElementsAre(0, 210, 420));
    EXPECT_THAT(tile_starts(1280, 300, 60), ElementsAre(0, 196, 392, 588, 784, 980));
    EXPECT_THAT(tile_starts(200, 300, 60), ElementsAre(0));
}

}  // namespace
}  // namespace circledet
