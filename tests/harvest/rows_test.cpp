#include "base/statistics.hpp"
#include "drawn_row.hpp"
#include "support.hpp"

namespace circledet {
namespace {

struct Result {
    int fruit = 0;
    int counted = 0;
    int changed = 0;
    std::size_t most_records = 0;
};

Result follow(const Walk& walk, int rows) {
    Result result;
    for (int row = 0; row < rows; ++row) {
        Tracker tracker;
        IdsByFruit ids;
        walk.film(500 + row, [&](const RowFrame& frame, double time) {
            ids.add(frame, tracker.update(frame.image, frame.detections(), time));
            result.most_records = std::max(result.most_records, tracker.records().size());
        });
        result.fruit += ids.fruit();
        result.counted += tracker.counts()[0];
        result.changed += ids.changed();
    }
    return result;
}

TEST(DrawnRows, AtACamerasRateTheCountIsWithinThreePercentAndIdsLast) {
    const Result result = follow({}, 4);
    EXPECT_GT(result.fruit, 250);
    EXPECT_NEAR(ratio(result.counted, result.fruit), 1, 0.03);
    EXPECT_LT(ratio(result.changed, result.fruit), 0.02);
}

TEST(DrawnRows, TheCountHoldsWhenTheCameraGoesBackAndForthAndDropsFrames) {
    const Result result = follow({.dropped = 0.2, .back = 0.6}, 2);
    EXPECT_GT(result.fruit, 120);
    EXPECT_NEAR(ratio(result.counted, result.fruit), 1, 0.03);
    EXPECT_LT(ratio(result.changed, result.fruit), 0.04);
}

TEST(DrawnRows, AtAnOverlapOfSixtyPercentTheCountIsWithinFivePercent) {
    for (const bool alike : {false, true}) {
        const Result result = follow({.stride = 0.4, .alike = alike}, 6);
        EXPECT_GT(result.fruit, 400);
        EXPECT_NEAR(ratio(result.counted, result.fruit), 1, 0.05);
        EXPECT_LT(ratio(result.changed, result.fruit), alike ? 0.12 : 0.06);
    }
}

TEST(DrawnRows, FruitThatIsLeftBehindIsForgotten) {
    const Result result = follow({.length = 30, .stride = 0.3}, 1);
    EXPECT_GT(result.counted, 350);
    EXPECT_LT(result.most_records, 90);
}

}  // namespace
}  // namespace circledet
