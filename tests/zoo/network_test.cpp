#include "support.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

TEST(Tomatodet, HasCenterNetsParameterCounts) {
    const Network plain = build_network("dla34", false, PaperHead{});
    EXPECT_EQ(parameter_count(plain), 17'899'188);
    std::int64_t backbone = 0;
    for (const WeightSlot& slot : weight_slots(plain))
        backbone += slot.learned() && plain[slot.layer].stage > 0 ? slot.count() : 0;
    EXPECT_EQ(backbone, 15'229'104);

    // Each CBAM has an MLP of C to C / 16 to C with biases, and a 7 x 7 kernel on two maps with its batch
    // norm.
    std::int64_t attention = 0;
    for (const int c : {64, 128, 256, 512}) attention += 2 * c * (c / 16) + c / 16 + c + 98 + 2;
    EXPECT_EQ(parameter_count(build_network("dla34", true, PaperHead{})), 17'899'188 + attention);
}

TEST(Tomatodet, StartsWithBilinearUpsamplingAndCenterNetsHeatmapBias) {
    const Weights weights = initial_weights(build_network("dla34", true, PaperHead{}), PaperHead{}, 0);
    const std::vector<float>& kernel = weights.at("neck.ida0.1.up.weight").values;
    EXPECT_THAT(std::vector(kernel.begin(), kernel.begin() + 8),
                ElementsAre(0.0625, 0.1875, 0.1875, 0.0625, 0.1875, 0.5625, 0.5625, 0.1875));
    EXPECT_THAT(weights.at("head.heatmap.bias").values, ElementsAre(-2.19F));
}

}  // namespace
}  // namespace circledet
