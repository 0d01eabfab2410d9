#include "train/samples/targets.hpp"

#include <cmath>
#include <set>

#include <opencv2/imgproc.hpp>

#include "io/image.hpp"
#include "support.hpp"
#include "train/samples/batches.hpp"

namespace circledet {
namespace {

Targets targets_of(const std::vector<Label>& labels, const std::string& config_name, int cells = 32) {
    const Config config = load_config(config_name);
    const int maps = config.network.encoding().channels(1) - 1;
    Targets targets{cv::Mat::zeros(cells, cells, CV_32F), cv::Mat::zeros(cells, cells, CV_32F),
                    cv::Mat::zeros(cells, cells, CV_32FC(maps)), cv::Mat::zeros(cells, cells, CV_32FC(maps))};
    std::vector<CropObject> objects;
    objects.reserve(labels.size());
    for (const Label& label : labels)
        objects.push_back({label.circle, label.box, frame_of(4 * cells, 4 * cells), 0, label.crowd});
    draw_targets(objects, config.network.encoding(), config.loss, targets);
    return targets;
}

TEST(Targets, FollowThePaperForTomatodet) {
    // A diameter of 10 cells reaches floor(2.73) = 2 cells, with sigma = 5 / 6.
    const Targets targets = targets_of({disc(41, 62, 20)}, "tomatodet");
    EXPECT_EQ(targets.positive.at<float>(15, 10), 1);
    EXPECT_EQ(cv::countNonZero(targets.positive), 1);
    EXPECT_EQ(targets.negative.at<float>(15, 10), 0);
    EXPECT_NEAR(targets.negative.at<float>(15, 11), std::pow(1 - std::exp(-0.72), 4), 1e-6);
    EXPECT_NEAR(targets.negative.at<float>(13, 11), std::pow(1 - std::exp(-3.6), 4), 1e-6);
    EXPECT_EQ(targets.negative.at<float>(15, 13), 1);
    EXPECT_EQ(targets.values.at<cv::Vec3f>(15, 10), cv::Vec3f(0.25, 0.5, 5));
    EXPECT_EQ(targets.weights.at<cv::Vec3f>(15, 10), cv::Vec3f(1, 1, 0.1F));
    EXPECT_EQ(cv::countNonZero(targets.weights.reshape(1)), 3);
}

TEST(Targets, EveryCellNearAPeakPointsAtTheCircleForNano) {
    const Targets targets = targets_of({disc(41, 62, 16)}, "nano");
    // The cell's centre is (11.5, 14.5), the circle's (10.25, 15.5), and its radius 4 cells.
    EXPECT_LT(cv::norm(targets.values.at<cv::Vec3f>(14, 11) - cv::Vec3f(-1.25 / 4, 0.25, std::log(4.0F))),
              1e-6);
    EXPECT_NEAR(cv::sum(targets.positive)[0], 1, 1e-6);
    EXPECT_NEAR(cv::sum(targets.weights)[2], load_config("nano").loss.size_weight, 1e-6);
}

TEST(Targets, AFruitPastTheFramePeaksOnItsPartInsideAndPointsOutside) {
    const Targets targets = targets_of({disc(-8, 62, 24)}, "tomatodet");
    EXPECT_EQ(targets.positive.at<float>(15, 2), 1);
    EXPECT_EQ(targets.values.at<cv::Vec3f>(15, 2), cv::Vec3f(-4, 0.5, 6));
    EXPECT_EQ(targets_of({disc(-8, 62, 24)}, "tomatodet-box").values.at<cv::Vec4f>(15, 2),
              cv::Vec4f(0, 0.5, 4, 12));
}

TEST(Targets, ASharedCellGoesToTheSmallerFruitInEitherOrder) {
    const Label small = disc(61, 61, 10);
    const Label large = disc(63, 61, 30);
    EXPECT_EQ(targets_of({small, large}, "tomatodet").values.at<cv::Vec3f>(15, 15)[2], 2.5);
    EXPECT_EQ(targets_of({large, small}, "tomatodet").values.at<cv::Vec3f>(15, 15)[2], 2.5);
}

TEST(Targets, SliversAndCrowdsAreNeitherObjectNorBackground) {
    Label crowd = disc(80, 80, 20);
    crowd.crowd = true;
    const Targets targets = targets_of({disc(-18, 30, 20), crowd}, "nano");
    EXPECT_EQ(cv::countNonZero(targets.positive), 0);
    EXPECT_EQ(targets.negative.at<float>(7, 0) + targets.negative.at<float>(20, 20), 0);
    EXPECT_EQ(targets.negative.at<float>(2, 20), 1);
}

TEST(Targets, WeighAnObjectAsMuchAgainstAnotherClassAsForItsOwn) {
    const Config config = load_config("nano");
    const auto maps = [](int channels) { return cv::Mat(cv::Mat::zeros(32, 32, CV_32FC(channels))); };
    Targets targets{maps(2), maps(2), maps(3), maps(3)};
    const Label label = disc(66, 66, 16);
    draw_targets({{label.circle, label.box, frame_of(128, 128), 0, false}}, config.network.encoding(),
                 config.loss, targets);
    const auto at = [](const cv::Mat& map, int x) { return map.at<cv::Vec2f>(16, x); };
    EXPECT_GT(at(targets.positive, 16)[0], 0.1);
    EXPECT_EQ(at(targets.negative, 16), cv::Vec2f(0, at(targets.positive, 16)[0]));
    EXPECT_THAT(at(targets.negative, 18)[1], AllOf(::testing::Lt(0.5), at(targets.negative, 18)[0]));
    EXPECT_EQ(cv::sum(targets.positive)[1], 0);
}

TEST(Targets, HaveNoCapOnTheNumberOfObjects) {
    std::vector<Label> discs;
    for (int row = 0; row < 20; ++row) {
        for (int column = 0; column < 20; ++column) discs.push_back(disc(16 + 32 * column, 16 + 32 * row, 9));
    }
    EXPECT_EQ(cv::countNonZero(targets_of(discs, "tomatodet", 160).positive), 400);
}

TEST(Augment, LabelsMoveWithThePixels) {
    cv::Mat photo(160, 200, CV_8UC3, cv::Scalar::all(114));
    cv::circle(photo, {119, 69}, 12, {0, 0, 255}, cv::FILLED);
    for (const char* name : {"nano", "fine-tune", "tomatodet", "greenhouse-benchmark"}) {
        int checked = 0;
        for (std::uint64_t i = 0; i < 30; ++i) {
            Random random({i});
            const cv::Mat canvas(256, 256, CV_8UC3);
            const Circle circle =
                paint_view(photo, {disc(119.5, 69.5, 12)}, load_config(name).augment, random, canvas, {})
                    .at(0)
                    .circle;
            if (intersection(bounding_square(circle), frame_of(256, 256)) != bounding_square(circle))
                continue;
            std::vector<cv::Mat> channels;
            cv::split(canvas, channels);
            cv::Mat redness = channels[2] - channels[0];
            cv::medianBlur(redness, redness, 5);
            const cv::Moments blob = cv::moments(
                redness >
                    cv::mean(redness(cv::Rect(cvRound(circle.x) - 2, cvRound(circle.y) - 2, 4, 4)))[0] / 2,
                true);
            EXPECT_THAT(
                circle,
                near({blob.m10 / blob.m00 + 0.5, blob.m01 / blob.m00 + 0.5, std::sqrt(blob.m00 / CV_PI)}, 1))
                << name << i;
            ++checked;
        }
        EXPECT_GT(checked, 15);
    }
}

TEST(Augment, AveragesThePixelsOfAPhotoThatItShrinks) {
    cv::Mat3b stripes(400, 400, cv::Vec3b::all(0));
    for (int y = 0; y < stripes.rows; y += 2) stripes.row(y) = cv::Vec3b::all(200);
    cv::circle(stripes, {219, 179}, 40, {0, 0, 255}, cv::FILLED);
    const AugmentConfig config{.scale = {0.23, 0.23}};
    Random random({0});
    const cv::Mat canvas(92, 92, CV_8UC3);
    const Circle circle =
        paint_view(stripes, {disc(219.5, 179.5, 40)}, config, random, canvas, {}).at(0).circle;
    EXPECT_LE(cv::norm(canvas(cv::Rect(8, 8, 16, 16)), cv::Mat3b(16, 16, cv::Vec3b::all(100)), cv::NORM_INF),
              1);
    std::vector<cv::Mat> channels;
    cv::split(canvas, channels);
    const cv::Moments blob = cv::moments(cv::Mat(channels[2] - channels[0]));
    EXPECT_THAT(circle, near({blob.m10 / blob.m00 + 0.5, blob.m01 / blob.m00 + 0.5, 9.2}, 0.1));
}

TEST(Augment, PlacesCropsNearARareClassAsOftenAsNearACommonOne) {
    std::vector<Label> labels(9, disc(100, 100, 10, red));
    labels.push_back(disc(700, 100, 10, blue));
    const cv::Mat photo(200, 800, CV_8UC3, cv::Scalar::all(0));
    int rare = 0;
    for (std::uint64_t i = 0; i < 200; ++i) {
        Random random({i});
        const double x = paint_view(photo, labels, {.near_object = 1}, random, cv::Mat(64, 64, CV_8UC3), {})
                             .back()
                             .circle.x;
        rare += x < 64 ? 1 : 0;
    }
    EXPECT_NEAR(rare, 100, 20);
}

TEST(Augment, TurnsACropThatShowsAPhotosEdgeOnlyByRightAngles) {
    const Label wide{.circle = {50, 50, 10}, .box = {35, 45, 65, 55}};
    for (const int side : {100, 1000}) {
        const cv::Mat photo(side, side, CV_8UC3, cv::Scalar::all(0));
        std::set<int> directions;
        for (std::uint64_t i = 0; i < 40; ++i) {
            Random random({i});
            const auto seen = paint_view(photo, {wide, disc(90, 50, 10)}, {.any_angle = true}, random,
                                         cv::Mat(96, 96, CV_8UC3), {});
            const cv::Point2f along(static_cast<float>(seen[1].circle.x - seen[0].circle.x),
                                    static_cast<float>(seen[1].circle.y - seen[0].circle.y));
            directions.insert(cvRound(cv::fastAtan2(along.y, along.x)) % 360);
            EXPECT_NEAR(seen[0].box.width(), std::abs(along.x) > std::abs(along.y) ? 30 : 10, 1e-6);
        }
        EXPECT_THAT(directions,
                    SizeIs(side == 100 ? ::testing::Matcher<std::size_t>(4) : ::testing::Gt(20U)));
    }
}

using Photos = InScratch;

TEST_F(Photos, ThatDoNotFitInMemoryComeBackFromTheScratchFile) {
    write_disc_set("set", splits(6), 128);
    const Dataset set = read_dataset("set");
    const PhotoStore held(set.photos, 64, 1U << 20U, "run");
    const PhotoStore spilled(set.photos, 64, 30000, "run");
    EXPECT_EQ(spilled.hashes(), held.hashes());
    EXPECT_EQ(cv::norm(spilled.image(1), held.image(1)), 0);
    EXPECT_THAT(cv::PSNR(spilled.image(5), held.image(5)), AllOf(::testing::Gt(27), ::testing::Lt(60)));
    EXPECT_DOUBLE_EQ(spilled.photo(5).labels.at(0).circle.radius, set.photos[5].labels[0].circle.radius / 2);
    EXPECT_TRUE(fs::is_empty("run"));
}

TEST_F(Photos, InCloseUpsShowAnObjectThatAboutFillsTheCrop) {
    write_image("a.png", draw_discs({256, 256}, {disc(100, 140, 32)}, 0));
    const PhotoStore photos(
        {{.file = "a.png", .readable = true, .width = 256, .height = 256, .labels = {disc(100, 140, 32)}}},
        256, 1U << 20U, "run");
    const Config config = with_settings(load_config("nano"), {"augment.close_up=1"});
    const Batch batch =
        make_batch(photos, config, {.classes = {"red"}, .encoding = config.network.encoding()}, 0);
    std::set<double> diameters;
    for (std::size_t i = 2; i < batch.values.size(); i += 3) {
        if (batch.weights[i] > 0) diameters.insert(8 * std::exp(batch.values[i]));
    }
    EXPECT_EQ(diameters.size(), batch.crops);
    EXPECT_THAT(diameters, ::testing::Each(AllOf(::testing::Gt(0.64 * 256), ::testing::Lt(1.31 * 256))));
}

TEST_F(Photos, InCloseUpsAndWideViewsHaveALighterBackground) {
    write_disc_set("set", splits(2), 128);
    const PhotoStore photos(read_dataset("set").photos, 128, 1U << 20U, "run");
    for (const auto& [layout, weight] : {std::pair{"augment.close_up=1", 0.25F},
                                         {"augment.wide_view=1", 0.25F},
                                         {"augment.mosaic=1", 1.0F}}) {
        const Config config =
            with_settings(load_config("nano"), {layout, "loss.reframed_background=0.25", "schedule.batch=2"});
        const ModelInfo info{.classes = {"red", "blue"}, .encoding = config.network.encoding()};
        EXPECT_EQ(std::ranges::max(make_batch(photos, config, info, 0).negative), weight) << layout;
    }
}

}  // namespace
}  // namespace circledet
