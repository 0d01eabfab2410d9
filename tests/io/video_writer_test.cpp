#include "io/video/video_writer.hpp"

#include "io/clips.hpp"

namespace circledet {
namespace {

using Overlay = InScratch;

TEST_F(Overlay, IsH264ThatShowsEachImageAtItsTime) {
    const auto writer = create_video("out/a.mp4", 25);
    for (const double time : {0.0, 0.04, 1.0}) writer->write(clip_picture(), time);
    writer->finish();
    const std::string log = ffmpeg("-xerror -i out/a.mp4 -vf showinfo -update 1 last.png");
    EXPECT_THAT(log,
                AllOf(::testing::ContainsRegex("Video: h264[^\n]*yuv420p\\("), HasSubstr("pts_time:0.04 "),
                      HasSubstr("pts_time:1 "), HasSubstr("Duration: 00:00:01.04")));
    EXPECT_LT(mean_error(read_image("last.png"), clip_picture()), 5);
}

TEST_F(Overlay, TakesOddTinyHugeAndChangingSizes) {
    const cv::Scalar colour(40, 90, 200);
    for (const auto& [size, expected] : {std::pair{cv::Size(101, 75), cv::Size(102, 76)},
                                         {{5, 3}, {16, 16}},
                                         {{4800, 2700}, {4000, 2250}}}) {
        const auto writer = create_video("a.mp4", 25, 2);
        writer->write(cv::Mat(size, CV_8UC3, colour), 0);
        writer->write(cv::Mat(300, 200, CV_8UC3, colour), 0);
        writer->finish();
        const Played played = play("a.mp4");
        ASSERT_THAT(played.frames, SizeIs(2)) << played.error;
        for (const Frame& frame : played.frames) {
            EXPECT_EQ(frame.image.size(), expected);
            EXPECT_NEAR(frame.image.at<cv::Vec3b>(1, 1)[2], 200, 25);
        }
    }
}

TEST_F(Overlay, LeavesTheEarlierFileUntilItIsFinished) {
    write_file("out/a.mp4", "earlier");
    create_video("out/a.mp4", 25)->write(clip_picture(), 0);
    EXPECT_EQ(read_file("out/a.mp4"), "earlier");
    EXPECT_EQ(std::distance(fs::directory_iterator("out"), {}), 1);
}

TEST_F(Overlay, AFullDiskIsNamed) {
    film("row.mp4", 5, "-vf noise=alls=40:allf=t -c:v mpeg4");
    const Outcome outcome =
        shell("ulimit -f 4; circledet-detect --model $DISCS row.mp4 --out out >/dev/null");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("overlay.mp4: cannot write the video: File too large"));
}

}  // namespace
}  // namespace circledet
