#include "circledet/tracker.hpp"

#include <algorithm>
#include <numeric>

#include "base/assignment.hpp"
#include "drawn_row.hpp"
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
    EXPECT_THAT(feed(tracker, 40, 0), IsEmpty());
    EXPECT_EQ(feed(tracker, 3, 0.9), std::vector(3, 1));
    EXPECT_THAT(feed(tracker, 251, 0), IsEmpty());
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
        Tracker tracker({.max_gap_seconds = 1});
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

TEST(Tracker, DoesNotCountADoubtfulThingThatReachesTheThresholdNowAndThen) {
    Tracker tracker;
    for (int i = 0; i < 10; ++i) {
        feed(tracker, 1, 0.35);
        feed(tracker, 3, 0.25);
    }
    EXPECT_THAT(tracker.counts(), IsEmpty());
}

TEST(Tracker, KeepsCountingAFruitThatWasPlainAndIsThenHalfHiddenForLong) {
    Tracker tracker;
    feed(tracker, 3, 0.8);
    feed(tracker, 40, 0.25);
    EXPECT_EQ(tracker.counts()[0], 1);
}

TEST(Tracker, KeepsAnIdThoughOnlyThePartThatALeafLeavesIsCircled) {
    Tracker tracker;
    // The edge of a wide leaf crosses the fruit, and then its other edge does.
    for (int edge = 0; edge < 200; edge += 8) {
        cv::Mat frame = draw_discs({160, 160}, {disc(80, 80, 30)});
        cv::rectangle(frame, {edge - 80, 0, 80, 160}, {30, 90, 40}, cv::FILLED);
        const double left = edge < 110 ? std::max(50, edge) : 50;
        const double right = edge < 110 ? 110 : std::min(110, edge - 80);
        if (right - left < 12) continue;
        const Circle part{(left + right) / 2, 80, (right - left) / 4 + 15 * std::sqrt((right - left) / 60)};
        EXPECT_EQ(tracker.update(frame, {{part, 0.8}}).at(0).id, 1) << edge;
    }
}

/// The ids of the fruit of a drawn row, in one frame after another, with perfect circles.
IdsByFruit ids_through(const DrawnRow& row, const std::vector<Pose>& poses, Tracker& tracker) {
    IdsByFruit ids;
    for (const Pose& pose : poses) {
        const RowFrame frame = row.film(pose);
        ids.add(frame, tracker.update(frame.image, frame.detections()));
    }
    return ids;
}

TEST(Tracker, FollowsASuddenRollZoomOrTurn) {
    const DrawnRow row(2, true, 6);
    const Pose start{{1, 0, 0}};
    for (const Pose& pose : {Pose{start.place, 0, 0, 0.4}, Pose{start.place, 0, 0, -0.4}, Pose{{1, 0, 0.17}},
                             Pose{{1, 0, -0.2}}, Pose{start.place, 0.35}, Pose{start.place, 0, 0.25}}) {
        Tracker tracker;
        const IdsByFruit ids = ids_through(row, {start, pose, start}, tracker);
        EXPECT_GT(ids.fruit(), 8);
        EXPECT_EQ(ids.changed(), 0) << pose.place << " " << pose.yaw << " " << pose.pitch << " " << pose.roll;
    }
}

TEST(Tracker, KnowsFruitAgainThatWasOutOfView) {
    std::vector<Pose> there_and_back;
    for (int i = -20; i <= 20; ++i)
        there_and_back.push_back({{1.9 - 0.05 * std::abs(i), 0, 0}, 0, 0, 0.003 * i});
    Tracker tracker;
    const IdsByFruit ids = ids_through(DrawnRow(3, false, 2), there_and_back, tracker);
    EXPECT_GT(ids.fruit(), 20);
    EXPECT_EQ(ids.changed(), 0);
}

TEST(Tracker, FindsItsPlaceAgainAfterTheLensWasCovered) {
    const DrawnRow row(2, false, 6);
    Tracker tracker;
    IdsByFruit ids;
    for (int i = 0; i < 16; ++i) {
        const RowFrame frame = i >= 4 && i < 12
                                   ? RowFrame{cv::Mat3b(DrawnRow::height, DrawnRow::width, {9, 9, 9})}
                                   : row.film({{0.7 + 0.025 * i, 0, 0}});
        ids.add(frame, tracker.update(frame.image, frame.detections()));
    }
    EXPECT_GT(ids.fruit(), 8);
    EXPECT_EQ(ids.changed(), 0);
}

TEST(Tracker, TellsEvenlySpacedTwinsApartByWhatIsBehindThem) {
    // Each step is one spacing and a little, so the fruit alone suggest a camera that hardly moves.
    std::vector<Label> discs(14);
    for (int i = 0; i < 14; ++i) discs[i] = disc(30 + 60 * i, 150, 14);
    cv::Mat wall = DrawnRow(0, true, 3).film({}).image;
    cv::hconcat(wall, DrawnRow(0, true, 4).film({}).image, wall);
    for (const Label& each : discs)
        cv::circle(wall, cv::Point2d(each.circle.x, 150), 14, {30, 40, 220}, cv::FILLED);
    Tracker tracker;
    for (int left = 0; left <= 8 * 62; left += 62) {
        std::vector<Detection> seen;
        for (const Label& each : discs) {
            if (each.circle.x > left && each.circle.x < left + 340)
                seen.push_back({{each.circle.x - left, 150, 14}, 0.9});
        }
        tracker.update(wall.colRange(left, left + 340), seen);
    }
    EXPECT_EQ(tracker.counts()[0], 14);
}

TEST(Tracker, TakesAnyFrameAndRefusesCirclesAndTimesThatAreNoNumbers) {
    Tracker tracker;
    for (const cv::Size size : {cv::Size(1, 1), {1, 900}, {4000, 2}, {64, 64}}) {
        for (const int channels : {1, 3, 4}) {
            cv::Mat frame(size, CV_8UC(channels));
            cv::randu(frame, 0, 256);
            EXPECT_THAT(tracker.update(frame, {{{0, 0, 0}, 1}, {{-5e4, 9, 3}, 1}, {{1, 1, 1e6}, 1}}, 7),
                        SizeIs(3));
        }
    }
    const cv::Mat frame = draw_discs({96, 96}, {});
    EXPECT_THAT(error_of([&] { tracker.update(frame, {{{std::nan(""), 0, 5}, 1}}); }),
                HasSubstr("finite circle"));
    EXPECT_THAT(error_of([&] { tracker.update(frame, {}, std::nan("")); }), HasSubstr("finite time"));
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
