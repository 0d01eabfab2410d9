#include "circledet/tracker.hpp"

#include <algorithm>
#include <numeric>

#include "base/assignment.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// Feeds `frames` frames with or without a disc, and returns the ids that come back.
std::vector<int> feed(Tracker& tracker, int frames, double score) {
    const cv::Mat frame =
        draw_discs({96, 96}, score > 0 ? std::vector{disc(40, 40, 12)} : std::vector<Label>{});
    const std::vector seen(score > 0 ? 1 : 0, Detection{{40, 40, 12}, score, 0});
    std::vector<int> ids;
    for (int i = 0; i < frames; ++i) {
        for (const TrackedDetection& each : tracker.update(frame, seen)) ids.push_back(each.id);
    }
    return ids;
}

TEST(Tracker, KeepsAnIdOverAShortGapAndGivesANewOneAfterALongOne) {
    Tracker tracker;
    EXPECT_EQ(feed(tracker, 10, 0.9), std::vector(10, 1));
    EXPECT_THAT(feed(tracker, 2, 0), IsEmpty());
    EXPECT_EQ(feed(tracker, 3, 0.9), std::vector(3, 1));
    EXPECT_THAT(feed(tracker, 60, 0), IsEmpty());
    EXPECT_EQ(feed(tracker, 10, 0.9), std::vector(10, 2));
    EXPECT_EQ(tracker.counts().at(0), 2);
}

TEST(Tracker, LetsWeakDetectionsCarryATrackButNotStartOne) {
    Tracker tracker({.max_gap = 2});
    EXPECT_THAT(feed(tracker, 5, 0.15), IsEmpty());
    feed(tracker, 5, 0.9);
    EXPECT_EQ(feed(tracker, 8, 0.15), std::vector(8, 1));
    EXPECT_EQ(feed(tracker, 5, 0.9), std::vector(5, 1));
    EXPECT_EQ(tracker.counts().at(0), 1);
}

TEST(Tracker, DoesNotCountAFlicker) {
    Tracker tracker;
    feed(tracker, 5, 0);
    feed(tracker, 1, 0.9);
    feed(tracker, 5, 0);
    EXPECT_THAT(tracker.counts(), IsEmpty());
}

TEST(Tracker, FollowsACameraThatJumpsFurtherThanAFruitIsWide) {
    std::vector<Label> discs(30);
    for (int i = 0; i < 30; ++i) discs[i] = disc(130 + 33 * i, 50 + 47 * (i % 4), 8, i % 2);
    const cv::Mat wall = draw_discs({1500, 260}, discs);
    Random random({3});
    Tracker tracker;
    std::map<int, int> id_of_disc;
    for (cv::Point corner; corner.x < 1150;
         corner = {corner.x + cvRound(random.uniform(5, 40)), cvRound(random.uniform(0, 20))}) {
        std::vector<Detection> seen;
        for (int i = 0; i < 30; ++i) {
            const Circle& c = discs[i].circle;
            if (c.x > corner.x && c.x < corner.x + 320)
                seen.push_back({{c.x - corner.x, c.y - corner.y, c.radius}, 0.9, i});
        }
        for (const auto& [detection, id, index] :
             tracker.update(wall(cv::Rect(corner, cv::Size(320, 240))), seen)) {
            EXPECT_EQ(id_of_disc.try_emplace(detection.class_id, id).first->second, id);
        }
    }
    EXPECT_THAT(tracker.counts(), AllOf(SizeIs(30), ::testing::Each(::testing::Pair(::testing::_, 1))));
}

TEST(Tracker, MeasuresAGapInTimeAndBearsTwoMissedFramesAtAnyRate) {
    const cv::Mat frame = draw_discs({96, 96}, {});
    const auto id_after = [&](double rate, int gap) {
        Tracker tracker;
        const std::vector seen{Detection{{40, 40, 12}, 0.9}};
        tracker.update(frame, seen, 100);
        for (int i = 1; i <= gap; ++i) tracker.update(frame, {}, 100 + i / rate);
        return tracker.update(frame, seen, 100 + (gap + 1) / rate).at(0).id;
    };
    for (const int rate : {5, 25, 120}) {
        EXPECT_EQ(id_after(rate, rate), 1);
        EXPECT_EQ(id_after(rate, rate + 1), 2);
    }
    EXPECT_EQ(id_after(0.1, 2), 1);
    EXPECT_EQ(id_after(0.1, 3), 2);
}

TEST(Tracker, SaysWhichDetectionEachResultIsAndFollowsAChangeOfResolution) {
    Tracker tracker;
    for (const int scale : {1, 1, 3, 3}) {
        const Circle fruit{60.0 * scale, 50.0 * scale, 10.0 * scale};
        const cv::Mat frame = draw_discs({96 * scale, 96 * scale}, {disc(fruit.x, fruit.y, fruit.radius)});
        const std::vector<TrackedDetection> tracked =
            tracker.update(frame, {{{9, 9, 5}, 0.15}, {fruit, 0.9}});
        ASSERT_THAT(tracked, SizeIs(1));
        EXPECT_EQ(tracked[0].index, 1);
        EXPECT_EQ(tracked[0].id, 1);
    }
}

TEST(BestAssignment, GainsAsMuchAsTheBestPermutation) {
    Random random({5});
    for (int trial = 0; trial < 200; ++trial) {
        const std::size_t columns = 1 + random.index(5);
        std::vector gains(1 + random.index(5), std::vector<double>(columns));
        for (auto& row : gains)
            std::ranges::generate(row, [&] { return std::max(0.0, random.uniform(-0.5, 1)); });
        const auto total = [&](const std::vector<int>& choice) {
            double sum = 0;
            for (std::size_t r = 0; r < gains.size(); ++r)
                sum += choice[r] >= 0 && std::cmp_less(choice[r], columns) ? gains[r][choice[r]] : 0;
            return sum;
        };
        std::vector<int> order{0, 1, 2, 3, 4};
        double best = total(order);
        while (std::ranges::next_permutation(order).found) best = std::max(best, total(order));
        EXPECT_NEAR(total(best_assignment(gains)), best, 1e-12);
    }
}

}  // namespace
}  // namespace circledet
