#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "circledet/evaluate.hpp"
#include "circledet/image.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using Evaluate = InScratch;

/// COCO labels with crowds, and JSON Lines of boxes that are near, doubled, misplaced or of another class.
void write_seeded_boxes() {
    Random random({12});
    using Sides = std::array<double, 4>;
    const auto any_box = [&] {
        return Sides{random.uniform(20, 200), random.uniform(20, 200), random.uniform(20, 70),
                     random.uniform(20, 70)};
    };
    const std::array<std::string, 3> names{"a", "b", "c"};
    Json set;
    for (int i = 0; i < 3; ++i) set["categories"].push_back({{"id", i + 1}, {"name", names.at(i)}});
    std::string lines;
    for (int id = 1; id <= 40; ++id) {
        const std::string image = fmt::format("p{}.jpg", id);
        set["images"].push_back({{"id", id}, {"file_name", image}, {"width", 320}, {"height", 320}});
        Json found = Json::array();
        for (std::size_t objects = random.index(9); objects > 0; --objects) {
            const Sides truth = any_box();
            const std::size_t class_id = random.index(3);
            set["annotations"].push_back({{"id", set["annotations"].size() + 1},
                                          {"image_id", id},
                                          {"category_id", class_id + 1},
                                          {"bbox", truth},
                                          {"iscrowd", random.chance(0.1) ? 1 : 0}});
            for (std::size_t copies = random.index(4); copies > 0; --copies) {
                const auto nudged = [&](int i) { return truth.at(i) + random.uniform(-5, 5); };
                const auto [x, y, width, height] =
                    random.chance(0.2) ? any_box() : Sides{nudged(0), nudged(1), nudged(2), nudged(3)};
                std::array<double, 3> scores{};
                std::ranges::generate(scores, [&] { return random.uniform(0.02, 0.6); });
                scores.at(class_id) += 0.3;
                const auto best = std::ranges::max_element(scores) - scores.begin();
                found.push_back({{"box", {x, y, x + width, y + height}},
                                 {"score", scores.at(best)},
                                 {"class", names.at(best)},
                                 {"class_scores", {{"a", scores[0]}, {"b", scores[1]}, {"c", scores[2]}}}});
            }
        }
        lines += Json{{"image", image}, {"detections", found}}.dump() + "\n";
    }
    write_file("set/labels.json", set.dump());
    write_file("found.jsonl", lines);
}

// The figures are the first three of COCOeval's summary in pycocotools 2.0.11, for the same 170 labels: with
// each of the 269 detections as one result, and as one for each class.
TEST_F(Evaluate, GivesTheFiguresOfPycocotools) {
    write_seeded_boxes();
    const EvalResult result =
        evaluate(read_dataset("set"), {.detections = {"found.jsonl"}, .rule = {.overlap = Overlap::box}})
            .results.at(0);
    EXPECT_NEAR(result.ap.coco, 0.245172, 1e-6);
    EXPECT_NEAR(result.ap.points_101, 0.475912, 1e-6);
    EXPECT_NEAR(result.ap.at_75, 0.187707, 1e-6);
    const AveragePrecision every = result.ap_with_every_class.value_or(AveragePrecision{});
    EXPECT_NEAR(every.coco, 0.240436, 1e-6);
    EXPECT_NEAR(every.points_101, 0.466522, 1e-6);
    EXPECT_NEAR(every.at_75, 0.185157, 1e-6);
}

TEST_F(Evaluate, ScoresAFileALoadedDetectorAndItsPredictionsAlike) {
    write_disc_set("set", splits(0, 4, 6), 128, 99);
    const Dataset set = read_dataset("set");
    const Detector detector = Detector::load(disc_model());
    Predictions predictions{.name = "in memory", .classes = detector.classes()};
    for (std::size_t i = 0; i < set.photos.size(); ++i)
        predictions.by_photo[i] = detector.detect(read_image(set.photos[i].file), {.threshold = 0.01});
    const Evaluation evaluation = evaluate(
        set, {.models = {disc_model()}, .detectors = {{"loaded", detector}}, .predictions = {predictions}});
    ASSERT_THAT(evaluation.results, SizeIs(3));
    for (const EvalResult& result : evaluation.results) {
        EXPECT_GT(result.counts.f1(), 0.9);
        EXPECT_EQ(result.ap.coco, evaluation.results[0].ap.coco);
        EXPECT_EQ(result.threshold, evaluation.results[0].threshold);
        EXPECT_GT(result.ap_with_every_class.value_or(AveragePrecision{}).all_points, 0.9);
    }
}

TEST_F(Evaluate, CountsAFruitOnceThoughItsSecondClassEarnsAp) {
    const Dataset set{.classes = {"red", "blue"},
                      .photos = {{.width = 99, .height = 99, .labels = {disc(40, 40, 10, blue)}}}};
    const Detection unsure{.circle = {40, 40, 10}, .score = 0.6, .class_id = 1, .class_scores = {0.4, 0.6}};
    const EvalResult result =
        evaluate(set, {.threshold = 0.3, .predictions = {{"p", {"blue", "red"}, {{0, {unsure}}}}}})
            .results.at(0);
    EXPECT_THAT((std::vector{result.counts.hits, result.counts.false_alarms, result.counts.misses}),
                ElementsAre(0, 1, 1));
    EXPECT_EQ(result.ap.all_points, 0);
    EXPECT_EQ(result.ap_with_every_class.value_or(AveragePrecision{}).all_points, 1);
}

TEST_F(Evaluate, RefusesPredictionsThatCannotBe) {
    const Dataset set{.classes = {"red"}, .photos = {{.labels = {disc(40, 40, 10)}}}};
    const auto refusal = [&](std::size_t photo, const Detection& detection) {
        return error_of([&] { evaluate(set, {.predictions = {{"p", {"red"}, {{photo, {detection}}}}}}); });
    };
    EXPECT_EQ(refusal(0, {{1, 1, 1}, 0.5}), "");
    EXPECT_THAT(refusal(1, {{1, 1, 1}, 0.5}), HasSubstr("the set has 1"));
    for (const Detection& bad : {Detection{{1, 1, 1}, 0.5, 1},
                                 {{1, 1, 1}, 0.5, -1},
                                 {{1, 1, 1}, 50},
                                 {{std::nan(""), 1, 1}, 0.5},
                                 {{1, 1, 1}, 0.5, 0, {0.5, 0.5}}})
        EXPECT_THAT(refusal(0, bad), HasSubstr("p: a detection"));
}

TEST_F(Evaluate, GivesTheF1OnValAndTheApOfWhatTheThresholdKeeps) {
    const std::vector labels{disc(20, 20, 10), disc(60, 20, 10)};
    const Dataset set{.classes = {"red"},
                      .photos = {{.split = "val", .labels = labels}, {.split = "test", .labels = labels}}};
    const Circle nothing{90, 90, 10};
    const Predictions found{"p",
                            {"red"},
                            {{0, {{labels[0].circle, 0.9}, {nothing, 0.5}}},
                             {1, {{labels[0].circle, 0.95}, {nothing, 0.4}, {labels[1].circle, 0.3}}}}};
    const EvalResult result = evaluate(set, {.predictions = {found}}).results.at(0);
    EXPECT_THAT(result.val_f1, ::testing::Optional(::testing::DoubleEq(2.0 / 3)));
    EXPECT_DOUBLE_EQ(result.ap.all_points, 0.5 + 0.5 * 2 / 3);
    EXPECT_DOUBLE_EQ(result.ap_at_threshold, 0.5);
}

TEST_F(Evaluate, NamesARemedyAsTheLibraryKnowsIt) {
    write_disc_set("set", splits(1, 1));
    EXPECT_THAT(error_of([] { evaluate(read_dataset("set"), {.split = "test", .models = {disc_model()}}); }),
                HasSubstr("EvalOptions::split can be"));
    EXPECT_THAT(shell("circledet-eval --data set --split test --out r").err, HasSubstr("; --split can be"));
}

}  // namespace
}  // namespace circledet
