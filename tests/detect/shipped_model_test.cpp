#include "support.hpp"

namespace circledet {
namespace {

using ShippedModel = InScratch;

// People labelled these photos, and they did not train it.
TEST_F(ShippedModel, FindsTheTomatoesInRealPhotosWithNoFlags) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    const Outcome outcome =
        shell(R"(circledet-eval --data "$CIRCLEDET_SHARED/data/makeml" --split val --out scores)");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GT(read_json("scores/metrics.json")["results"][0]["ap50"], 0.77);
}

}  // namespace
}  // namespace circledet
