#include <algorithm>
#include <cmath>
#include <iterator>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "circledet/image.hpp"
#include "circledet/steady_size.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// Shaded red balls. The ground is plain, so that these tests do not turn on what one set of weights makes of
/// it.
cv::Mat draw_fruit(cv::Size size, const std::vector<Circle>& fruit) {
    cv::Mat image(size, CV_8UC3, cv::Scalar(35, 80, 40));
    for (const auto& [x, y, radius] : fruit) {
        const cv::Rect area =
            cv::Rect(cv::Rect2d(x - radius - 1, y - radius - 1, 2 * radius + 3, 2 * radius + 3)) &
            cv::Rect({}, size);
        for (int row = area.y; row < area.br().y; ++row) {
            for (int column = area.x; column < area.br().x; ++column) {
                const cv::Point2d at((column + 0.5 - x) / radius, (row + 0.5 - y) / radius);
                if (at.dot(at) > 1) continue;
                const cv::Point2d from_light = at + cv::Point2d(0.3, 0.35);
                const double light = std::max(0.25, 1 - 0.45 * from_light.dot(from_light));
                const double shine = 170 * std::exp(-from_light.dot(from_light) / 0.02);
                image.at<cv::Vec3b>(row, column) = cv::Vec3d(30, 45, 225) * light + cv::Vec3d::all(shine);
            }
        }
    }
    return image;
}

void expect_each_once(const std::vector<Detection>& found, const std::vector<Circle>& fruit) {
    std::vector<Circle> circles;
    std::ranges::transform(found, std::back_inserter(circles), &Detection::circle);
    EXPECT_THAT(circles, SizeIs(fruit.size()));
    for (const Circle& circle : fruit) {
        const auto fits = [&](const Detection& each) { return circle_iou(each.circle, circle) > 0.6; };
        EXPECT_EQ(std::ranges::count_if(found, fits), 1) << ::testing::PrintToString(circle);
    }
}

/// Fruit that a single pass at the working size sees 8 pixels across.
const std::vector<Circle> far_fruit{
    {200, 150, 15}, {700, 600, 15}, {960, 540, 15}, {1300, 200, 15}, {1700, 900, 15}};
const cv::Size full_hd(1920, 1080);

class Framing : public InScratch {
protected:
    Detector detector_ = Detector::load(shipped_model(), {.threads = 1});
};

TEST_F(Framing, FindsFruitOfEverySizeOnceAlsoWherePassesMeet) {
    const std::vector<Circle> fruit{{2000, 1500, 30}, {2010, 300, 90},  {3500, 1490, 200}, {900, 2100, 700},
                                    {300, 300, 28},   {3900, 2900, 26}, {2700, 2400, 50}};
    expect_each_once(detector_.detect(draw_fruit({4001, 3001}, fruit)), fruit);
}

TEST_F(Framing, FindsACloseUpAndSmallFruitInASmallPhoto) {
    const std::vector<Circle> close{{250, 245, 225}};
    expect_each_once(detector_.detect(draw_fruit({500, 500}, close)), close);
    std::vector<Circle> far;
    far.reserve(9);
    for (int i = 0; i < 9; ++i) far.push_back({40.0 + 53 * i, 50.0 + 130 * (i % 3), 8.0 - i % 3});
    expect_each_once(detector_.detect(draw_fruit({512, 384}, far)), far);
}

TEST_F(Framing, IsOnePassForASmallPhotoAGivenSizeAndAModelOfOneSize) {
    const cv::Mat small = draw_fruit({500, 400}, {{100, 100, 30}, {300, 250, 45}});
    EXPECT_THAT(detector_.detect(small), SizeIs(2));
    EXPECT_EQ(detector_.detect(small), detector_.detect(small, {.size = detector_.working_size()}));

    EXPECT_LT(detector_.detect(draw_fruit(full_hd, far_fruit), {.size = 256}).size(), 2);

    const Detector discs = Detector::load(disc_model());
    const cv::Mat large = draw_discs({1280, 720}, {disc(300, 300, 100), disc(900, 300, 12)});
    EXPECT_EQ(discs.detect(large), discs.detect(large, {.size = 128}));
    EXPECT_EQ(SteadySize(discs).options_for(large).size, std::nullopt);
}

TEST_F(Framing, ALowerThresholdOnlyAddsResults) {
    const cv::Mat image =
        draw_fruit({900, 700}, {{100, 100, 7}, {300, 250, 45}, {600, 400, 150}, {0, 500, 20}});
    const std::vector<Detection> all = detector_.detect(image, {.threshold = 0.001});
    for (const double threshold : {0.02, 0.2, 0.6}) {
        std::vector<Detection> expected = all;
        std::erase_if(expected, [&](const Detection& each) { return each.score < threshold; });
        EXPECT_EQ(detector_.detect(image, {.threshold = threshold}), expected) << threshold;
    }
}

TEST_F(Framing, TakesAnyShapeAndChannelOrder) {
    for (const cv::Size size : {cv::Size(1, 1), {1, 3000}, {9000, 3}, {577, 577}}) {
        const cv::Mat grey(size, CV_8U, cv::Scalar(90));
        EXPECT_THAT(detector_.detect(grey), IsEmpty()) << size;
        EXPECT_FALSE(detector_.heatmap(grey).empty()) << size;
    }
    const cv::Mat bgr = draw_fruit({801, 603}, {{300, 250, 45}});
    cv::Mat rgba;
    cv::cvtColor(bgr, rgba, cv::COLOR_BGR2RGBA);
    EXPECT_EQ(detector_.detect(rgba, {.channel_order = ChannelOrder::rgb}), detector_.detect(bgr));
}

TEST_F(Framing, TheHeatmapShowsWhatOnlyAFineScaleSees) {
    const cv::Mat map = detector_.heatmap(draw_fruit(full_hd, far_fruit));
    const double scale = static_cast<double>(map.cols) / full_hd.width;
    for (const Circle& fruit : far_fruit)
        EXPECT_GT(map.at<float>(cvFloor(fruit.y * scale), cvFloor(fruit.x * scale)),
                  detector_.threshold() / 2);
    EXPECT_LT(cv::mean(map)[0], detector_.threshold() / 2);
}

TEST_F(Framing, ACameraSettlesOnASizeThatSeesItsFruitThoughItStartsWithNone) {
    SteadySize steady(detector_);
    EXPECT_EQ(steady.options_for(draw_fruit(full_hd, {})).size, detector_.working_size());
    EXPECT_FALSE(steady.settled());
    const cv::Mat frame = draw_fruit(full_hd, far_fruit);
    DetectOptions options;
    for (int i = 0; i < 60; ++i) options = steady.options_for(frame);
    EXPECT_TRUE(steady.settled());
    expect_each_once(detector_.detect(frame, options), far_fruit);

    const cv::Mat near_fruit = draw_fruit(full_hd, {{500, 500, 120}, {1200, 400, 100}});
    for (int i = 0; i < 31; ++i) EXPECT_EQ(steady.options_for(near_fruit).size, options.size);
    EXPECT_EQ(SteadySize(detector_).options_for(near_fruit).size, detector_.working_size());
    EXPECT_EQ(SteadySize(detector_, {.size = 300}).options_for(frame).size, 300);
}

TEST_F(Framing, ACameraWithSeveralSmallFruitIsEnlargedButNotForOne) {
    std::vector<Circle> fruit{{100, 100, 10}};
    EXPECT_EQ(SteadySize(detector_).options_for(draw_fruit({640, 480}, fruit)).size, 640);
    fruit.insert(fruit.end(), {{300, 250, 10}, {500, 120, 10}, {420, 400, 10}});
    const std::optional<int> size = SteadySize(detector_).options_for(draw_fruit({640, 480}, fruit)).size;
    EXPECT_GT(size, 800);
    EXPECT_LE(size, 960);
}

TEST_F(Framing, FindsAboutTheSameFruitInRealPhotosThatAreEnlargedOrFarAway) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    std::vector<Photo> photos = read_dataset(shared_folder() / "data/makeml").photos;
    std::erase_if(photos, [](const Photo& photo) { return photo.split != "val"; });
    constexpr int across = 6;
    constexpr int cell = 600;
    photos.resize(static_cast<std::size_t>(across) * across);

    const cv::Mat wall(across * cell, across * cell, CV_8UC3, cv::Scalar::all(114));
    double alone = 0;
    double enlarged = 0;
    for (int i = 0; i < across * across; ++i) {
        cv::Mat image = read_image(photos[i].file);
        alone += static_cast<double>(detector_.detect(image).size());
        image.copyTo(wall(cv::Rect({i % across * cell, i / across * cell}, image.size())));
        cv::resize(image, image, {}, 2.5, 2.5);
        enlarged += static_cast<double>(detector_.detect(image).size());
    }
    EXPECT_GT(alone, 50);
    EXPECT_NEAR(enlarged / alone, 1, 0.15);
    EXPECT_NEAR(static_cast<double>(detector_.detect(wall).size()) / alone, 1, 0.2);
}

TEST_F(Framing, TheCommandFindsSmallFruitInPhotosAndVideoAndSaysWhenTilesWouldSeeMore) {
    write_image("far.jpg", draw_fruit({4000, 3000}, {{500, 500, 24}, {3000, 2000, 26}}));
    const Outcome far = shell("circledet-detect far.jpg");
    EXPECT_THAT(far.lines().at(0)["detections"], SizeIs(2));
    EXPECT_THAT(far.err, AllOf(HasSubstr("far.jpg"), HasSubstr("--tile")));

    write_image("near.jpg", draw_fruit({4000, 3000}, {{1500, 1500, 300}}));
    const cv::Mat frame = draw_fruit(full_hd, far_fruit);
    write_image("whole.jpg", frame);
    write_video("row.avi", 3, [&](int) -> const cv::Mat& { return frame; });
    const Outcome others = shell("circledet-detect near.jpg whole.jpg row.avi");
    std::vector<std::size_t> counts;
    for (const Json& line : others.lines()) counts.push_back(line["detections"].size());
    EXPECT_THAT(counts, ElementsAre(1, 5, 5, 5, 5));
    EXPECT_THAT(others.err, Not(HasSubstr("--tile")));
}

}  // namespace
}  // namespace circledet
