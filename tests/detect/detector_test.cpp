#include <algorithm>
#include <thread>

#include <malloc.h>
#include <opencv2/imgproc.hpp>

#include "model/model_info.hpp"
#include "support.hpp"

namespace circledet {
namespace {

class DetectorTest : public InScratch {
protected:
    Detector detector_ = Detector::load(disc_model(), {.threads = 1});
};

/// Expects exactly one detection on each disc, of its class, and no other.
void expect_found(const std::vector<Detection>& found, const std::vector<Label>& discs,
                  const Detector& detector, double iou = 0.7) {
    EXPECT_EQ(found.size(), discs.size());
    for (const Label& label : discs) {
        const auto fits = [&](const Detection& d) {
            return circle_iou(d.circle, label.circle) > iou &&
                   detector.classes()[d.class_id] == (label.class_id == red ? "red" : "blue");
        };
        EXPECT_EQ(std::ranges::count_if(found, fits), 1) << ::testing::PrintToString(label.circle);
    }
}

TEST_F(DetectorTest, GivesCirclesInTheImagesOwnPixels) {
    for (const cv::Size size : {cv::Size(210, 160), {300, 300}, {1280, 720}, {100, 127}}) {
        const std::vector discs{disc(0.25 * size.width, 0.3 * size.height, 0.08 * size.width),
                                disc(0.8 * size.width, 0.7 * size.height, 0.1 * size.width, blue)};
        expect_found(detector_.detect(draw_discs(size, discs)), discs, detector_, 0.8);
    }
    EXPECT_THAT(detector_.detect(draw_discs({1, 1}, {})), IsEmpty());
    const std::vector strip{disc(3500, 10, 9)};
    EXPECT_THAT(detector_.detect(draw_discs({4000, 20}, strip)), IsEmpty());
    expect_found(detector_.detect(draw_discs({4000, 20}, strip), {.size = 4000}), strip, detector_);
}

TEST_F(DetectorTest, HasNoCapOnTheNumberOfResults) {
    std::vector<Label> discs;
    for (int row = 0; row < 20; ++row) {
        for (int column = 0; column < 20; ++column)
            discs.push_back(disc(16 + 32 * column, 16 + 32 * row, 9, column % 2));
    }
    expect_found(detector_.detect(draw_discs({640, 640}, discs), {.size = 640}), discs, detector_);
}

TEST_F(DetectorTest, GivesOneResultForAFruitBehindAStemAndForAHalfRipeOne) {
    cv::Mat cut = draw_discs({128, 128}, {disc(64, 64, 26)});
    cv::line(cut, {62, 0}, {66, 127}, {60, 130, 60}, 5);
    expect_found(detector_.detect(cut), {disc(64, 64, 26)}, detector_);

    const cv::Mat half = draw_discs({128, 128}, {disc(64, 64, 20)});
    draw_discs({128, 128}, {disc(64, 64, 20, blue)}).colRange(0, 64).copyTo(half.colRange(0, 64));
    const std::vector<Detection> found = detector_.detect(half, {.threshold = 0.2});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_THAT(found[0].circle, near({64, 64, 20}, 4));
}

TEST_F(DetectorTest, GivesTheSameForAViewAsForItsCopy) {
    const cv::Mat frame = draw_discs({400, 300}, {disc(100, 90, 15), disc(150, 140, 22, blue)});
    for (const cv::Rect rect : {cv::Rect(51, 47, 128, 128), {51, 47, 150, 131}, {3, 5, 390, 280}}) {
        EXPECT_THAT(detector_.detect(frame(rect)), SizeIs(2));
        EXPECT_EQ(detector_.detect(frame(rect)), detector_.detect(frame(rect).clone()));
    }
}

TEST_F(DetectorTest, TakesEitherChannelOrderAndAlpha) {
    const cv::Mat bgr = draw_discs({128, 96}, {disc(40, 40, 12), disc(90, 50, 16, blue)});
    cv::Mat other;
    cv::cvtColor(bgr, other, cv::COLOR_BGR2RGB);
    EXPECT_EQ(detector_.detect(other, {.channel_order = ChannelOrder::rgb}), detector_.detect(bgr));
    cv::cvtColor(bgr, other, cv::COLOR_BGR2BGRA);
    EXPECT_EQ(detector_.detect(other), detector_.detect(bgr));
    expect_found(detector_.detect(bgr, {.min_radius = 14}), {disc(90, 50, 16, blue)}, detector_);
}

TEST_F(DetectorTest, GivesThreadsTheResultsOfOneInFlatMemory) {
    std::vector<cv::Mat> images;
    std::vector<std::vector<Detection>> expected;
    Random random({1});
    for (int i = 0; i < 500; ++i) {
        const cv::Size size(60 + i % 97, 60 + i % 89);
        images.push_back(draw_discs(size, random_discs(size, random)));
        expected.push_back(detector_.detect(images.back()));
    }
    const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    std::size_t after_warm_up = 0;
    for (std::size_t i = 0; i < images.size(); i += 4) {
        if (i == 200) after_warm_up = allocated();
        std::vector<std::jthread> threads;
        for (std::size_t j = i; j < i + 4; ++j)
            threads.emplace_back([&, j] { EXPECT_EQ(detector_.detect(images[j]), expected[j]); });
    }
    EXPECT_LT(allocated(), after_warm_up + (8U << 20U));
}

TEST_F(DetectorTest, TilesGiveOneResultPerFruitAlsoOnSeamsAndForOneLargerThanATile) {
    std::vector discs{disc(700, 300, 150, blue)};
    for (int i = 0; i < 16; ++i) discs.push_back(disc(20 + 29 * i, 30 + 35 * i, 7 + i % 5, i % 2));
    expect_found(detector_.detect(draw_discs({1000, 620}, discs), {.size = 128, .tile = true}), discs,
                 detector_);
}

TEST_F(DetectorTest, RefusesWhatItCannotSearch) {
    const auto refusal = [&](const cv::Mat& image, const DetectOptions& options) {
        return error_of([&] { static_cast<void>(detector_.detect(image, options)); });
    };
    EXPECT_THAT(refusal({}, {}), HasSubstr("empty"));
    EXPECT_THAT(refusal(cv::Mat(8, 8, CV_32FC3), {}), HasSubstr("CV_32FC3"));
    EXPECT_THAT(refusal(draw_discs({8, 8}, {}), {.threshold = 30}), HasSubstr("threshold"));
    EXPECT_THAT(refusal(draw_discs({8, 8}, {}), {.size = 100000}), HasSubstr("4096"));
}

TEST_F(DetectorTest, RefusesAModelThatIsCutForeignOrTooNew) {
    const std::string bytes = read_file(disc_model());
    const auto refusal = [](const std::string& content) {
        write_file("m.onnx", content);
        return error_of([] { Detector::load("m.onnx"); });
    };
    const auto replaced = [&](const std::string& from, const std::string& to) {
        return std::string(bytes).replace(bytes.find(from), from.size(), to);
    };
    EXPECT_THAT(refusal(bytes.substr(0, bytes.size() / 2)), HasSubstr("m.onnx: not a whole ONNX model"));
    EXPECT_THAT(refusal(replaced(model_info_key, "elsewhere.model")), HasSubstr("not a circledet model"));
    EXPECT_THAT(refusal(replaced("\"format_version\":1", "\"format_version\":7")),
                AllOf(HasSubstr("version 7"), HasSubstr("version 2")));
    EXPECT_THAT(error_of([] { Detector::load("absent.onnx"); }),
                HasSubstr("absent.onnx: no such model file"));
}

TEST_F(DetectorTest, ScoresEveryClassAndTheChosenOneHighest) {
    const Detection found = detector_.detect(draw_discs({128, 96}, {disc(40, 40, 12)})).at(0);
    ASSERT_THAT(found.class_scores, SizeIs(2));
    EXPECT_EQ(found.class_scores[found.class_id], found.score);
    EXPECT_LT(found.class_scores[1 - found.class_id], found.score / 2);
    EXPECT_FALSE(found.box);
}

TEST_F(DetectorTest, LinksNeitherLibTorchNorOnnxRuntime) {
    const Outcome libraries = shell("ldd \"$(command -v circledet-detect)\"");
    EXPECT_THAT(libraries.out, AllOf(HasSubstr("libcircledet_detect"), Not(HasSubstr("libonnxruntime")),
                                     Not(HasSubstr("libtorch"))));
}

}  // namespace
}  // namespace circledet
