#include "detect/colour_vote.hpp"

#include "model/onnx_writer.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using ::testing::DoubleNear;

TEST(ColourFeatures, MatchValuesWorkedByHandInEitherChannelOrder) {
    const cv::Mat3b bgr(20, 20, {8, 56, 120});
    const ColourFeatures features = colour_features(bgr, {10, 10, 8}, ChannelOrder::bgr);
    const double chroma = std::hypot(64, 80) + 4;
    const std::array expected{std::log(2), std::log(std::sqrt(128 * 64) / 16), std::log(184.0 / 3 + 8),
                              64 / chroma, 80 / chroma};
    for (std::size_t i = 0; i < features.size(); ++i)
        EXPECT_NEAR(features.at(i), expected.at(i / 3), 1e-5) << i;
    EXPECT_EQ(colour_features(cv::Mat3b(20, 20, {120, 56, 8}), {10, 10, 8}, ChannelOrder::rgb), features);
    EXPECT_EQ(colour_features(bgr, {-50, 90, 8}, ChannelOrder::bgr), features);
    EXPECT_EQ(colour_features(cv::Mat1b(20, 20, 50), {10, 10, 8}, ChannelOrder::bgr)[0], 0);
}

TEST(ColourVote, KeepsTheOddsOfAnObjectAndSharesThemAnew) {
    // The network has odds of 4 and 1, which count as 2 to 1; colour has 1 to 8.
    ColourWeights weights(2);
    weights[1].back() = std::log(8);
    std::vector<Detection> found{{.circle = {5, 5, 3}, .score = 0.8, .class_scores = {0.8, 0.5}}};
    vote_by_colour(weights, cv::Mat3b(10, 10, {1, 2, 3}), ChannelOrder::bgr, found);
    EXPECT_EQ(found[0].class_id, 1);
    EXPECT_THAT(found[0].class_scores, ElementsAre(DoubleNear(0.5, 1e-9), DoubleNear(0.8, 1e-9)));
    EXPECT_EQ(found[0].score, found[0].class_scores[1]);
}

using StoredColourVote = InScratch;

TEST_F(StoredColourVote, NamesTheClassWhateverTheThreshold) {
    Model model = read_model(disc_model());
    model.info.colour_weights.resize(2);
    model.info.colour_weights[blue].back() = 50;
    write_model(model, "all-blue.onnx");
    const Detector detector = Detector::load("all-blue.onnx");
    const cv::Mat image = draw_discs({128, 128}, {disc(40, 50, 15, red)});
    const Detection best = detector.detect(image, {.threshold = 0.01}).at(0);
    EXPECT_EQ(best.class_id, blue);
    EXPECT_THAT(detector.detect(image, {.threshold = best.score - 1e-6}), ElementsAre(best));
    EXPECT_THAT(detector.detect(image, {.threshold = best.score + 1e-6}), IsEmpty());

    model.info.colour_weights.resize(3);
    write_model(model, "damaged.onnx");
    EXPECT_THAT(error_of([] { Detector::load("damaged.onnx"); }), HasSubstr("out of range"));
}

}  // namespace
}  // namespace circledet
