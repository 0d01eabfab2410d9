#include <set>

#include "circledet/fruit_stream.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// One fruit before a camera that stands still.
class Record : public ::testing::Test {
protected:
    /// Returns its record, if it was reported.
    std::optional<FruitRecord> see(const Finding& finding) {
        std::vector findings{finding};
        tracker_.follow(frame_, findings, {.time = 100 + 0.1 * frames_++});
        return findings.empty() ? std::nullopt : findings[0].record;
    }
    FruitRecord record_of(const Finding& finding) { return see(finding).value_or(FruitRecord{}); }

    static Finding fruit(double score = 0.9) { return {{{40, 40, 12}, score}}; }
    static Finding located(const Sphere& sphere) {
        Finding finding = fruit();
        finding.sphere = sphere;
        finding.depth_mm = sphere.position_mm[2];
        return finding;
    }

    Tracker tracker_{{.max_depth_mm = 1000}};
    cv::Mat frame_ = draw_discs({96, 96}, {disc(40, 40, 12)});
    int frames_ = 0;
};

TEST_F(Record, VotesOnClassAndStageAndKeepsTheFirstLastAndBestViews) {
    FruitRecord record;
    for (const auto& [class_id, ripeness, score] : std::vector<std::tuple<int, double, double>>{
             {0, 0.1, 0.4}, {1, 0.8, 0.6}, {1, 0.9, 0.9}, {1, 0.5, 0.5}, {0, 0.8, 0.5}}) {
        Finding finding = fruit(score);
        finding.detection.class_id = class_id;
        finding.detection.ripeness = ripeness;
        finding.detection.stage = stage_of(ripeness);
        record = record_of(finding);
    }
    EXPECT_TRUE(record.counted);
    EXPECT_EQ(record.class_id, 1);
    EXPECT_EQ(record.stage, RipenessStage::ripe);
    EXPECT_NEAR(record.ripeness.value_or(0), (0.8 * 0.6 + 0.9 * 0.9 + 0.8 * 0.5) / 2, 1e-9);
    EXPECT_EQ(record.sightings, 5);
    EXPECT_EQ(record.first.time, 100);
    EXPECT_EQ(record.last.frame, 4);
    EXPECT_EQ(record.best.frame, 2);
    EXPECT_EQ(tracker_.stage_counts(), (std::map<RipenessStage, int>{{RipenessStage::ripe, 1}}));
}

TEST_F(Record, TheBestViewIsInTheClearAndHasDepth) {
    see(fruit(1));
    for (const double visible : {0.5, 0.95, 0.7}) see(located({{0, 0, 500}, 60, visible}));
    const FruitRecord record = record_of(fruit(1));
    EXPECT_EQ(record.best.frame, 2);
    EXPECT_FALSE(record.last.sphere);
    EXPECT_NEAR(record.diameter_mm.value_or(0), 60, 1e-9);
}

TEST_F(Record, SteadiesANoisyFitAndDoesNotLagBehindACameraThatMoves) {
    Random random({1});
    double raw = 0;
    double smoothed = 0;
    for (int i = 0; i < 60; ++i) {
        // The skin is at 470, give or take a little.
        const double radius = random.uniform(26, 34);
        const Sphere seen{{random.uniform(-2, 2), 0, 470 + radius + random.uniform(-1, 1)}, 2 * radius};
        const Sphere steady = record_of(located(seen)).sphere.value_or(Sphere{});
        if (i < 20) continue;
        raw += std::hypot(seen.position_mm[0], seen.position_mm[2] - 500);
        smoothed += std::hypot(steady.position_mm[0], steady.position_mm[2] - 500);
        EXPECT_NEAR(steady.diameter_mm, 60, 2.5);
    }
    EXPECT_LT(smoothed, raw / 2);
    for (int step = 1; step < 20; ++step) {
        const double x = step * step / 2.0;
        EXPECT_NEAR(record_of(located({{x, 0, 500}, 60})).sphere.value_or(Sphere{}).position_mm[0], x, 2.1);
    }
}

TEST_F(Record, AveragesDiametersFromAMarker) {
    Finding finding = fruit();
    finding.diameter_mm = 50;
    see(finding);
    finding.diameter_mm = 54;
    EXPECT_NEAR(record_of(finding).diameter_mm.value_or(0), 52, 1e-9);
}

TEST_F(Record, FruitInTheNextRowStaysOutThroughFramesWithoutDepthUntilTheCameraComesNear) {
    for (int i = 0; i < 20; ++i) EXPECT_FALSE(see(i % 5 == 0 ? located({{0, 0, 1500}, 60}) : fruit()));
    EXPECT_THAT(tracker_.counts(), IsEmpty());
    EXPECT_THAT(tracker_.records(), IsEmpty());
    for (int i = 0; i < 5; ++i) see(located({{0, 0, 900}, 60}));
    EXPECT_EQ(tracker_.counts()[0], 1);
    for (int i = 0; i < 10; ++i) see(located({{0, 0, 1500}, 60}));
    EXPECT_FALSE(see(fruit()));
    EXPECT_EQ(tracker_.counts()[0], 1);
    EXPECT_THAT(tracker_.records(), SizeIs(1));
}

TEST_F(Record, FruitInTheNextRowLeavesTheCountOnceDepthArrives) {
    for (int i = 0; i < 4; ++i) see(fruit());
    EXPECT_EQ(tracker_.counts()[0], 1);
    EXPECT_FALSE(see(located({{0, 0, 1500}, 60})));
    EXPECT_THAT(tracker_.counts(), IsEmpty());
}

TEST(Records, ThoseThatEndedAndThoseLeftAreEachCountedFruitOnce) {
    std::vector<Label> discs(9);
    for (int i = 0; i < 9; ++i) discs[i] = disc(40 + 90 * i, 25 + 45 * (i % 2), 12);
    const cv::Mat wall = draw_discs({830, 96}, discs);
    FruitStream stream(Detector::load(disc_model()));
    std::multiset<int> ids;
    for (int left = 0; left < 700; left += 20) {
        stream.update(wall.colRange(left, left + 128), left / 100.0);
        for (const FruitRecord& record : stream.tracker().ended()) ids.insert(record.id);
    }
    EXPECT_THAT(ids, Not(IsEmpty()));
    for (const FruitRecord& record : stream.tracker().records()) {
        if (record.counted) ids.insert(record.id);
    }
    EXPECT_THAT(ids, SizeIs(9));
    EXPECT_THAT(std::set(ids.begin(), ids.end()), SizeIs(9));
    EXPECT_THAT(stream.tracker().counts(), ElementsAre(::testing::Pair(::testing::_, 9)));
}

}  // namespace
}  // namespace circledet
