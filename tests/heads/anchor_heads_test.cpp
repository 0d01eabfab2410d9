// Expected values are worked by hand from the definitions in TensorFlow's Object Detection API and Darknet.

#include <algorithm>
#include <cmath>

#include "heads/hard_examples.hpp"
#include "heads/head.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using ::testing::DoubleNear;
using ::testing::FieldsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

auto is_box(double x0, double y0, double x1, double y1) {
    return FieldsAre(DoubleNear(x0, 0.01), DoubleNear(y0, 0.01), DoubleNear(x1, 0.01), DoubleNear(y1, 0.01));
}

std::vector<Anchor> anchors_at(const std::vector<AnchorLevel>& levels, int side) {
    const int padded = (side + 31) / 32 * 32;
    return lay_anchors(levels, {side, side}, {padded, padded});
}

CropObject object_in(const Box& box, int class_id = 0) {
    const Box frame{0, 0, 1000, 1000};
    return {circle_from_box(box, frame), box, frame, class_id};
}

std::vector<float> row(const Targets& targets, const char* name, std::ptrdiff_t anchor) {
    const Tensor& tensor = targets.at(name);
    const auto first = tensor.values.begin() + anchor * tensor.shape[1];
    return {first, first + tensor.shape[1]};
}

/// The anchors that are no background.
std::vector<int> taken(const Targets& targets) {
    std::vector<int> anchors;
    for (int i = 0; i < targets.at("negative").shape[0]; ++i) {
        if (targets.at("negative").values[i] == 0) anchors.push_back(i);
    }
    return anchors;
}

/// Outputs for a square input, with so many maps for each anchor, whose values are all -20.
std::vector<Tensor> silent_outputs(const std::vector<AnchorLevel>& levels, const std::vector<int>& widths,
                                   int side) {
    std::vector<Tensor> outputs;
    for (const auto& [stride, sizes] : levels) {
        const int cells = (side + stride - 1) / stride;
        for (const int width : widths) {
            outputs.push_back({{width * std::ssize(sizes), cells, cells},
                               std::vector<float>(width * sizes.size() * cells * cells, -20)});
        }
    }
    return outputs;
}

void put(Tensor& output, Cell cell, int map, const std::vector<float>& values) {
    for (const float value : values)
        output.values[(map++ * output.shape[1] + cell.row) * output.shape[2] + cell.column] = value;
}

TEST(Anchors, AreAsManyAsInTheOriginalNetworks) {
    EXPECT_THAT(anchors_at(SsdHead{}.coding().levels, 300), SizeIs(1'917));
    EXPECT_THAT(anchors_at(RetinaHead{}.coding().levels, 640), SizeIs(51'150));
    EXPECT_THAT(anchors_at(RetinaHead{.stride = 4}.coding().levels, 512), SizeIs(131'040));
    EXPECT_THAT(anchors_at(YoloHead{}.coding().levels, 416), SizeIs(2'535));
}

TEST(Anchors, HaveTheOriginalsShapesAndOrder) {
    const std::vector<Anchor> ssd = anchors_at(SsdHead{}.coding().levels, 300);
    EXPECT_THAT(ssd[0].box(), is_box(-7, -7, 23, 23));
    EXPECT_THAT(ssd[4].box(), is_box(24 - 42.426, 8 - 21.213, 24 + 42.426, 8 + 21.213));
    EXPECT_THAT(ssd[1083 + 5].box(), is_box(16 - 62.75, 16 - 62.75, 16 + 62.75, 16 + 62.75));
    EXPECT_THAT(ssd.back().box(), is_box(160 - 146.2, 160 - 146.2, 160 + 146.2, 160 + 146.2));
    const std::vector<Anchor> retina = anchors_at(RetinaHead{}.coding().levels, 640);
    EXPECT_THAT(retina[0].box(), is_box(-12, -12, 20, 20));
    EXPECT_THAT(retina[3].box(), is_box(-28, -12, 36, 20));
    EXPECT_THAT(retina[51'150 - 6].box(), is_box(320, 320, 832, 832));
}

TEST(Anchors, OfSsdAreSharesOfTheSizeAtWhichItWasFirstTrained) {
    const auto smallest = [](const ModelInfo& info) {
        return std::get<SsdHead>(head_of(info)).coding().levels[0].sizes[0][0];
    };
    const ModelInfo fresh{.classes = {"a"}, .encoding = {"ssd", 16, true}, .working_size = 500};
    EXPECT_DOUBLE_EQ(smallest(fresh), 50);
    ModelInfo tuned = parse_model_info(to_metadata(fresh));
    tuned.working_size = 640;
    EXPECT_DOUBLE_EQ(smallest(parse_model_info(to_metadata(tuned))), 50);
}

TEST(SsdMatching, TakesEveryAnchorFromHalfOverlapAndCodesYFirst) {
    const SsdCoding coding{{{16, {{32, 32}}}}, 2};
    // The anchors are centred at 8, 24, 40 and 56. The IoUs are 0.68 at (24, 24), and 0.54 at (40, 24).
    const Targets targets = coding.targets({object_in({10, 9, 50, 41}, 1)}, 64, {});
    EXPECT_THAT(taken(targets), ElementsAre(5, 6));
    EXPECT_THAT(row(targets, "positive", 6), ElementsAre(0, 1));
    EXPECT_THAT(row(targets, "anchors", 6), ElementsAre(40, 24, 32, 32));
    EXPECT_THAT(row(targets, "values", 6), Pointwise(FloatNear(1e-4F), {0.3125F, -3.125F, 0.0F, 1.1157F}));
}

TEST(SsdMatching, GivesASmallObjectItsNearestAnchorAndAContestedOneToTheEarlier) {
    const SsdCoding coding{{{16, {{32, 32}}}}, 2};
    const Targets targets =
        coding.targets({object_in({33, 33, 39, 39}), object_in({34, 34, 44, 44}, 1)}, 64, {});
    EXPECT_THAT(taken(targets), ElementsAre(10));
    EXPECT_THAT(row(targets, "positive", 10), ElementsAre(1, 0));
}

TEST(SsdMatching, MakesACrowdNeitherObjectNorBackground) {
    CropObject crowd = object_in({4, 4, 28, 20});
    crowd.crowd = true;
    const Targets targets = SsdCoding{{{16, {{16, 16}}}}}.targets({crowd}, 64, {});
    EXPECT_THAT(taken(targets), ElementsAre(0, 1));
    EXPECT_THAT(targets.at("positive").values, ::testing::Each(0));
}

TEST(SsdDecoding, GivesTheBoxCutToTheImageWithItsCircleAndNoBackground) {
    const SsdHead head{.classes = 2};
    std::vector<Tensor> outputs = silent_outputs(head.coding().levels, {4, 3}, 320);
    // The first anchor of a cell is 30 pixels wide. This one lies at (56, 40).
    put(outputs[0], {3, 2}, 0, {1, -2, 5 * std::log(2.0F), 0});
    put(outputs[1], {3, 2}, 0, {9, 0, std::log(3.0F)});
    // The second level's first is 105 wide, here at (16, 80).
    put(outputs[2], {0, 2}, 0, {0, 0, 0, 0});
    put(outputs[3], {0, 2}, 1, {0});
    put(outputs[1], {9, 9}, 0, {9});
    const std::vector<Detection> found = decode(head, outputs, {300, 300}, 0.3);
    ASSERT_THAT(found, SizeIs(2));
    EXPECT_THAT(found[0].box, ::testing::Optional(is_box(35, 13, 65, 73)));
    EXPECT_THAT(found[0].circle, near({50, 43, 22.5}, 1e-4));
    EXPECT_EQ(found[0].class_id, 1);
    EXPECT_THAT(found[0].class_scores, Pointwise(DoubleNear(1e-6), {0.5, 0.75}));
    EXPECT_THAT(found[1].box, ::testing::Optional(is_box(0, 27.5, 68.5, 132.5)));
    EXPECT_THAT(found[1].circle, near({16, 80, 52.5}, 1e-4));

    const Tensor best = best_logits(head, outputs, {300, 300});
    EXPECT_THAT(best.shape, ElementsAre(19, 19));
    EXPECT_FLOAT_EQ(best.values[2 * 19 + 3], std::log(3.0F));
    EXPECT_EQ(std::ranges::count(best.values, 0.0F), 4);
    outputs.pop_back();
    EXPECT_THAT(error_of([&] { decode(head, outputs, {300, 300}, 0.3); }), HasSubstr("do not fit the head"));
}

TEST(YoloMatching, PicksOneAnchorByShapeInTheCellOfTheCentre) {
    // 24 x 24 is nearest to 23 x 27, the fine level's second; 100 x 90 to 81 x 82, the coarse level's first.
    const Targets targets =
        make_targets(YoloHead{}, {object_in({24, 6, 48, 30}), object_in({20, 30, 120, 120})}, 128, {});
    const int fine = 4 * 4 * 3 + (1 * 8 + 2) * 3 + 1;
    EXPECT_THAT(taken(targets), ElementsAre((2 * 4 + 2) * 3, fine));
    EXPECT_THAT(row(targets, "values", fine), ElementsAre(36, 18, 24, 24));
}

TEST(YoloDecoding, FollowsDarknetsFormula) {
    std::vector<Tensor> outputs = silent_outputs(YoloHead{}.coding().levels, {6}, 128);
    put(outputs[1], {2, 3}, 6, {std::log(3.0F), 0, std::log(2.0F), 0, std::log(4.0F), 0});
    const std::vector<Detection> found = decode(YoloHead{}, outputs, {128, 128}, 0.3);
    ASSERT_THAT(found, SizeIs(1));
    // x is 16 (2 + 1.05 * 0.75 - 0.025) = 44.2.
    EXPECT_THAT(found[0].box, ::testing::Optional(is_box(21.2, 42.5, 67.2, 69.5)));
    EXPECT_NEAR(found[0].score, 0.8 * 0.5, 1e-6);
    EXPECT_THAT(decode(YoloHead{}, outputs, {128, 128}, 0.41), IsEmpty());
}

Detection square_at(double x, double score) {
    return {.circle = {x + 50, 50, 50}, .score = score, .box = Box{x, 0, x + 100, 100}};
}

TEST(BoxSuppression, FollowsEachHeadsOwnRule) {
    const auto survivors = [](const Head& head, double shift) {
        return suppress(head, {square_at(shift, 0.5), square_at(0, 0.9)}, {.suppression_iou = 0.1}).size();
    };
    // The IoU is (100 - shift) / (100 + shift).
    EXPECT_EQ(survivors(SsdHead{}, 24), 1);
    EXPECT_EQ(survivors(RetinaHead{}, 26), 2);
    // Less Darknet's penalty, that is 0.575 - 0.118 at 27, and 0.5625 - 0.121 at 28.
    EXPECT_EQ(survivors(YoloHead{}, 27), 1);
    EXPECT_EQ(survivors(YoloHead{}, 28), 2);
}

TEST(BoxSuppression, KeepsEveryConfidentBoxButOnlyAHundredWithTheFaint) {
    for (const auto& [score, threshold, kept] :
         {std::tuple{0.35, 0.5, 150}, {0.25, 0.2, 150}, {0.25, 0.5, 100}}) {
        std::vector<Detection> row(150);
        std::ranges::generate(row, [score, x = 0]() mutable { return square_at(x += 200, score); });
        EXPECT_THAT(suppress(SsdHead{}, row, {.threshold = threshold}), SizeIs(kept));
    }
}

TEST(HardExamples, AreThePositivesAndThreeNegativesForEachWithoutRepeatedBoxes) {
    const auto example = [](double x, float loss, bool positive = false) {
        return Example{{x, 0, x + 100, 100}, loss, positive, !positive};
    };
    std::vector examples{example(0, 1),
                         example(10, 0.1F, true),
                         example(20, 5),
                         example(20.4, 4),
                         example(30, 3),
                         example(40, 2),
                         example(50, 1.5),
                         example(10.1, 0.05F, true),
                         Example{.predicted = {70, 0, 170, 100}, .loss = 9}};
    EXPECT_THAT(hard_examples(examples, 0), ElementsAre(1, 2, 4, 5));
    std::erase_if(examples, [](const Example& each) { return each.positive; });
    EXPECT_THAT(hard_examples(examples, 0), IsEmpty());
    EXPECT_THAT(hard_examples(examples, 2), ElementsAre(1, 3));
}

}  // namespace
}  // namespace circledet
