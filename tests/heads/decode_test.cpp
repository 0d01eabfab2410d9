#include <cmath>

#include "heads/head.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// Decodes planes of 8 x 8 cells that lie one below the other.
std::vector<Detection> decode_planes(const Encoding& encoding, const cv::Mat1f& maps, InputSize size,
                                     double threshold) {
    return decode(make_head(encoding, 2), {{{maps.rows / 8, 8, 8}, {maps.begin(), maps.end()}}}, size,
                  threshold);
}

/// Decodes cells that are empty but for the one at row 2 and `column`.
std::vector<Detection> decode_cell(const Encoding& encoding, int column, const std::vector<float>& values,
                                   InputSize size = {32, 32}) {
    cv::Mat1f maps(8 * static_cast<int>(values.size()), 8, -20.0F);
    for (int c = 0; c < std::ssize(values); ++c) maps(8 * c + 2, column) = values[c];
    return decode_planes(encoding, maps, size, 0.1);
}

TEST(Decode, FollowsThePapersEquationsWithTheRadiusOfThePeaksClass) {
    const auto found = decode_cell({.kind = "paper"}, 3, {-1, 0, 0.25, 0.5, 9, 2});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_EQ(found[0], (Detection{{13, 10, 8}, 0.5, 1, {1 / (1 + std::exp(1)), 0.5}}));
}

TEST(Decode, ReadsRelativeOffsetsInRadii) {
    const auto found = decode_cell({}, 3, {2, 0, -0.5, 0.25, std::log(3.0F)});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_THAT(found[0].circle, near({14 - 6, 10 + 3, 12}, 1e-5));
}

TEST(Decode, KeepsABoxAndMakesACircleOfItAsForLabels) {
    const Detection whole = decode_cell({.kind = "paper", .box = true}, 4, {2, 0, 0, 0.5, 3, 2}).at(0);
    EXPECT_THAT(whole.circle, near({16, 10, 5}, 1e-5));
    EXPECT_EQ(whole.box, (Box{10, 6, 22, 14}));
    // 4 wide and 10 high at the left edge.
    EXPECT_THAT(decode_cell({.kind = "paper", .box = true}, 0, {2, 0, 0.5, 0.5, 1, 2.5}).at(0).circle,
                near({-1, 10, 5}, 1e-5));
    EXPECT_EQ(decode_cell({.box = true}, 3, {2, 0, 0, 0, 0, 0}).at(0).box, (Box{12, 8, 16, 12}));
}

TEST(Decode, TakesTheClassFromTheMiddleOfALargeObjectAndTheScoreFromItsPeak) {
    for (const auto& [radius, class_id] : {std::pair{2.0F, 0}, {6.0F, 1}}) {
        cv::Mat1f maps(8 * 5, 8, -20.0F);
        maps(cv::Rect(0, 0, 3, 3)) = -3;
        maps(cv::Rect(0, 8, 3, 3)) = -1;
        maps(1, 1) = 0;
        maps.rowRange(16, 32) = 0;
        maps.rowRange(32, 40) = std::log(radius);
        const auto found = decode_planes({}, maps, {32, 32}, 0.4);
        ASSERT_THAT(found, SizeIs(1));
        EXPECT_EQ(found[0].class_id, class_id);
        EXPECT_EQ(found[0].score, 0.5);
        EXPECT_LT(found[0].class_scores.at(1 - class_id), 0.5);
    }
}

TEST(Decode, RefusesAnOutputOfAnotherHead) {
    EXPECT_THAT(error_of([] { decode_cell({}, 3, {2, 0, 0, 0}); }), HasSubstr("does not fit"));
}

TEST(Decode, FindsNothingInThePadding) {
    EXPECT_THAT(decode_cell({}, 6, {2, 0, 0, 0, 1}, {20, 32}), IsEmpty());
}

}  // namespace
}  // namespace circledet
