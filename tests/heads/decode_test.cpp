#include "heads/decode.hpp"

#include <cmath>

#include "support.hpp"

namespace circledet {
namespace {

/// Decodes 8 x 8 cells that are empty but for the cell at row 2 and `column`.
std::vector<Detection> decode_cell(const Encoding& encoding, int column, const std::vector<float>& values,
                                   cv::Size size = {32, 32}) {
    cv::Mat1f maps(8 * static_cast<int>(values.size()), 8, -20.0F);
    for (int c = 0; c < std::ssize(values); ++c) maps(8 * c + 2, column) = values[c];
    cv::Mat scratch;
    return decode(maps, {.classes = {"a", "b"}, .encoding = encoding}, size, 0.1, scratch);
}

TEST(Decode, FollowsThePapersEquationsWithTheRadiusOfThePeaksClass) {
    const auto found = decode_cell({.relative = false}, 3, {-1, 0, 0.25, 0.5, 9, 2});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_EQ(found[0], (Detection{{13, 10, 8}, 0.5, 1}));
}

TEST(Decode, ReadsRelativeOffsetsInRadii) {
    const auto found = decode_cell({}, 3, {2, 0, -0.5, 0.25, std::log(3.0F)});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_THAT(found[0].circle, near({14 - 6, 10 + 3, 12}, 1e-5));
}

TEST(Decode, MakesACircleOfABoxAsForLabels) {
    EXPECT_THAT(decode_cell({.relative = false, .box = true}, 4, {2, 0, 0, 0.5, 3, 2}).at(0).circle,
                near({16, 10, 5}, 1e-5));
    // 4 wide and 10 high at the left edge.
    EXPECT_THAT(decode_cell({.relative = false, .box = true}, 0, {2, 0, 0.5, 0.5, 1, 2.5}).at(0).circle,
                near({-1, 10, 5}, 1e-5));
}

TEST(Decode, TakesTheClassFromTheMiddleOfALargeObjectAndTheScoreFromItsPeak) {
    for (const auto& [radius, class_id] : {std::pair{2.0F, 0}, {6.0F, 1}}) {
        cv::Mat1f maps(8 * 5, 8, -20.0F);
        maps(cv::Rect(0, 0, 3, 3)) = -3;
        maps(cv::Rect(0, 8, 3, 3)) = -1;
        maps(1, 1) = 0;
        maps.rowRange(16, 32) = 0;
        maps.rowRange(32, 40) = std::log(radius);
        cv::Mat scratch;
        const auto found = decode(maps, {.classes = {"a", "b"}}, {32, 32}, 0.4, scratch);
        ASSERT_THAT(found, SizeIs(1));
        EXPECT_EQ(found[0].class_id, class_id);
        EXPECT_EQ(found[0].score, 0.5);
    }
}

TEST(Decode, FindsNothingInThePadding) {
    EXPECT_THAT(decode_cell({}, 6, {2, 0, 0, 0, 1}, {20, 32}), IsEmpty());
}

}  // namespace
}  // namespace circledet
