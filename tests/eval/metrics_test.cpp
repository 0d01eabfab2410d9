#include <cmath>

#include "base/text.hpp"
#include "eval/bootstrap.hpp"
#include "eval/curves.hpp"
#include "support.hpp"

namespace circledet {
namespace {

Detection at(double x, double score, double radius = 10, int class_id = 0) {
    return {.circle = {x, 50, radius}, .score = score, .class_id = class_id};
}

Photo photo_of(std::vector<Label> labels) {
    return {.width = 1000, .height = 100, .labels = std::move(labels)};
}

TEST(AveragePrecision, MatchesACurveWorkedByHand) {
    const Photo photo =
        photo_of({disc(100, 50, 10), disc(200, 50, 10), disc(300, 50, 10), disc(400, 50, 10)});
    // Hit, duplicate, false, hit, hit: precision 1 at recall 1/4, and at best 3/5 up to 3/4.
    const Matching matching =
        match({{&photo, {at(100, 0.9), at(101, 0.8), at(900, 0.7), at(200, 0.6), at(300, 0.5)}}}, 1, {});
    const AveragePrecision ap = average_precision(matching);
    EXPECT_DOUBLE_EQ(ap.all_points, 0.25 + 0.5 * 0.6);
    EXPECT_DOUBLE_EQ(ap.points_11, (3 + 5 * 0.6) / 11);
    EXPECT_NEAR(ap.points_101, (26 + 50 * 0.6) / 101, 1e-12);
    const Counts counts = counts_at(matching, 0.6);
    EXPECT_THAT((std::vector{counts.hits, counts.false_alarms, counts.misses}), ElementsAre(2, 2, 2));
    EXPECT_EQ(best_f1_threshold(sweep(matching)), 0.25);  // The middle of 0 to 0.5.
    EXPECT_EQ(threshold_for_precision(sweep(matching), 0.9), 0.81);
}

TEST(AveragePrecision, CocoStyleCountsTheLevelsThatAnOverlapReaches) {
    const Photo photo = photo_of({disc(100, 50, 10)});
    const AveragePrecision ap =
        average_precision(match({{&photo, {at(100, 0.9, 10 * std::sqrt(0.72))}}}, 1, {}));
    EXPECT_NEAR(ap.coco, 0.5, 1e-12);
    EXPECT_EQ(ap.at_75, 0);
}

TEST(Matching, ScoresTwoFruitsTwoPixelsApart) {
    const Photo photo = photo_of({disc(100, 50, 10), disc(102, 50, 30)});
    EXPECT_EQ(counts_at(match({{&photo, {at(102, 0.9, 30), at(100, 0.8)}}}, 1, {}), 0).hits, 2);
}

TEST(Matching, IgnoresDifficultObjectsAndCrowdsAndMindsClasses) {
    Photo photo = photo_of({disc(100, 50, 10), disc(200, 50, 10), disc(500, 50, 45)});
    photo.labels[1].difficult = true;
    photo.labels[2].crowd = true;
    const std::vector<Sample> samples{
        {&photo, {at(100, 0.9, 10, 1), at(200, 0.9), at(490, 0.9), at(520, 0.9)}}};
    const Counts strict = counts_at(match(samples, 2, {}), 0);
    EXPECT_THAT((std::vector{strict.hits, strict.false_alarms, strict.misses}), ElementsAre(0, 1, 1));
    EXPECT_EQ(counts_at(match(samples, 2, {.any_class = true}), 0).f1(), 1);
}

TEST(Bootstrap, GivesTheBinomialIntervalAndPairsItsResamples) {
    const Photo photo = photo_of({disc(100, 50, 10)});
    std::vector<Sample> samples(400, {&photo});
    for (int i = 0; i < 200; ++i) samples[i].predictions = {at(100, 0.9)};
    const Resampled half = resample(samples, match(samples, 1, {}), 0.5);
    for (const Interval interval : {intervals(half).recall, intervals(half).ap50}) {
        EXPECT_NEAR(interval.low, 0.5 - 1.96 * 0.025, 0.008);
        EXPECT_NEAR(interval.high, 0.5 + 1.96 * 0.025, 0.008);
    }
    // Eight more hits are lost in those intervals, but are clear in pairs.
    for (int i = 200; i < 208; ++i) samples[i].predictions = {at(100, 0.9)};
    EXPECT_GT(difference(resample(samples, match(samples, 1, {}), 0.5), half).ap50.low, 0);
}

TEST(AveragePrecision, GivesPadillasPublishedFigures) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    const fs::path folder = shared_folder() / "formats/padilla";
    const std::vector<fs::path> files = list_folder(folder / "groundtruths");
    // Each row ends in left, top, width and height, and its boxes include their last pixel.
    const auto rows = [](const fs::path& file) {
        std::vector<std::pair<double, Box>> found;
        for (const std::string& line : words_of(read_text(file), "\r\n")) {
            const std::vector<std::string> words = words_of(line);
            const auto last = [&](int i) { return number(*(words.end() - i), "a value"); };
            found.emplace_back(number(words[1], "a value"),
                               Box{last(4), last(3), last(4) + last(2) + 1, last(3) + last(1) + 1});
        }
        return found;
    };
    std::vector<Photo> photos(files.size());
    std::vector<Sample> samples;
    for (std::size_t i = 0; i < files.size(); ++i) {
        for (const auto& [unused, box] : rows(files[i])) photos[i].labels.push_back({.box = box});
        Sample& sample = samples.emplace_back(&photos[i]);
        for (const auto& [score, box] : rows(folder / "detections" / files[i].filename()))
            sample.predictions.push_back({.score = score, .box = box});
    }
    const AveragePrecision ap =
        average_precision(match(samples, 1, {.overlap = Overlap::box, .min_iou = 0.3}));
    EXPECT_NEAR(ap.all_points, 0.2456866805, 1e-9);
    EXPECT_NEAR(ap.points_11, 0.2683982684, 1e-9);
}

}  // namespace
}  // namespace circledet
