#include <cmath>
#include <set>

#include <opencv2/imgproc.hpp>

#include "io/image.hpp"
#include "support.hpp"
#include "train/samples/augment.hpp"
#include "train/samples/batches.hpp"

namespace circledet {
namespace {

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
    for (const Targets& crop : batch.targets) {
        const std::vector<float>& values = crop.at("values").values;
        for (std::size_t i = 2; i < values.size(); i += 3) {
            if (crop.at("weights").values[i] > 0) diameters.insert(8 * std::exp(values[i]));
        }
    }
    EXPECT_EQ(diameters.size(), config.schedule.batch);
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
        EXPECT_EQ(std::ranges::max(make_batch(photos, config, info, 0).targets.at(1).at("negative").values),
                  weight)
            << layout;
    }
}

}  // namespace
}  // namespace circledet
