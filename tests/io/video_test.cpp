#include "circledet/video.hpp"

#include <atomic>

#include "io/clips.hpp"

namespace circledet {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using VideoFile = InScratch;

constexpr const char* sound = "-f lavfi -i sine=d=1.2 ";
constexpr const char* grain = "-vf noise=alls=30:allf=t,format=yuv420p ";

std::vector<double> times_of(const Played& played) {
    std::vector<double> times(played.frames.size());
    std::ranges::transform(played.frames, times.begin(), &Frame::time);
    return times;
}

void expect_whole(const std::string& file, int frames, double start = 0) {
    const Played played = play(file);
    EXPECT_EQ(played.error, "");
    std::vector<double> times(frames);
    for (int i = 0; i < frames; ++i) times[i] = start + i / 25.0;
    EXPECT_THAT(times_of(played), Pointwise(DoubleNear(0.002), times)) << file;
}

TEST_F(VideoFile, EveryContainerGivesItsPictureWithTimesFromZero) {
    for (const auto& [file, options] : std::vector<std::pair<std::string, std::string>>{
             {"a.ts", sound + std::string("-c:v mpeg2video -bf 2")},
             {"a.m2ts", "-c:v mpeg2video"},
             {"a.3gp", "-c:v mpeg4"},
             {"a.flv", "-c:v flv"},
             {"a.avi", "-c:v mjpeg"},
             {"a.h264", "-c:v libopenh264"},
             {"a.wmv", ""},
             {"late.mkv", "-c:v mpeg4 -output_ts_offset 100"},
             {"long sound.mp4", sound + std::string("-c:v mpeg4 -bf 2")},
             {"piped.avi", "-c:v mpeg4 -seekable 0"},
             {"no extension", "-c:v mpeg4 -f mp4"}}) {
        film(file, 6, options);
        EXPECT_TRUE(is_video(file)) << file;
        expect_whole(file, 6);
        EXPECT_LT(mean_error(play(file).frames.at(5).image, clip_picture()), 5) << file;
    }
}

TEST_F(VideoFile, PhotosAndTextAreNoVideoWhateverTheirNames) {
    write_image("a.png", clip_picture());
    fs::rename("a.png", "photo");
    write_file("notes.txt", "Row 3 is ripe.\n");
    fs::create_directory("folder.mp4");
    for (const char* name : {"photo", "notes.txt", "folder.mp4", "absent"})
        EXPECT_FALSE(is_video(name)) << name;
    write_file("text.mp4", "Row 3 is ripe.\n");
    EXPECT_THAT(play("text.mp4").error, HasSubstr("text.mp4: not a video"));
    EXPECT_THAT(play("absent.mp4").error, HasSubstr("No such file"));
    ffmpeg(sound + std::string("sound.mp4"));
    EXPECT_THAT(play("sound.mp4").error, HasSubstr("no video in it"));
}

TEST_F(VideoFile, ANameIsNeverTakenForAProtocol) {
    film("a.mp4", 2, "-c:v mpeg4");
    fs::rename("a.mp4", "concat:10%d.mp4");
    expect_whole("concat:10%d.mp4", 2);
}

TEST_F(VideoFile, FramesThatAnEditHidesAreNeitherGivenNorMissed) {
    film("whole.mp4", 25, "-c:v mpeg4 -g 25");
    ffmpeg("-ss 0.4 -i whole.mp4 -c copy trimmed.mp4");
    expect_whole("trimmed.mp4", 15);
    EXPECT_EQ(open_video("trimmed.mp4").frames, 15);
}

TEST_F(VideoFile, PausesKeepTheirLengthAndSplicesHaveNone) {
    film("paused.mkv", 50, "-vf \"select='lt(n,2)+gt(n,47)'\" -fps_mode passthrough -c:v mpeg4");
    EXPECT_THAT(times_of(play("paused.mkv")), Pointwise(DoubleNear(0.002), {0.0, 0.04, 1.92, 1.96}));
    film("a.ts", 4, "-c:v mpeg2video");
    film("b.ts", 4, "-c:v mpeg2video -output_ts_offset 500");
    write_file("joined.ts", read_file("a.ts") + read_file("a.ts") + read_file("b.ts"));
    expect_whole("joined.ts", 12);
    ffmpeg(sound + std::string("-itsoffset 1 -i a.ts -c:v copy -c:a pcm_s16le sound-first.mkv"));
    expect_whole("sound-first.mkv", 4, 1);
}

TEST_F(VideoFile, FramesAreTurnedAndMirroredAsFfmpegShowsThem) {
    film("plain.mp4", 1, "-c:v mpeg4");
    for (const int degrees : {0, 90, 180, 270}) {
        for (const char* mirror : {"", "-display_hflip"}) {
            ffmpeg(fmt::format("-display_rotation {} {} -i plain.mp4 -c copy v.mp4 -frames:v 1 shown.png",
                               degrees, mirror));
            const cv::Mat image = play("v.mp4").frames.at(0).image;
            EXPECT_EQ(image.cols, degrees % 180 == 0 ? 128 : 96);
            EXPECT_LT(mean_error(image, read_image("shown.png")), 2) << degrees << mirror;
        }
    }
}

TEST_F(VideoFile, ColoursAndShapeAreThoseThatWereFilmed) {
    for (const char* options :
         {"-vf scale=96:96,setsar=4/3", "-vf scale=160:96,setsar=4/5",
          "-vf scale=out_color_matrix=bt709,format=yuv444p", "-vf scale=out_range=full,format=yuv444p",
          "-pix_fmt yuv420p10le", "-vf setfield=tff -pix_fmt yuv420p"}) {
        film("v.mkv", 1, options + std::string(" -c:v ffv1"));
        const cv::Mat image = play("v.mkv").frames.at(0).image;
        ASSERT_LT(mean_error(image, clip_picture()), 3.5) << options;
        EXPECT_LT(cv::norm(cv::Vec3d(image.at<cv::Vec3b>(24, 32)) - cv::Vec3d(30, 30, 220)), 6) << options;
    }
}

TEST_F(VideoFile, HighDynamicRangeGivesTheColoursOfAnOrdinaryScreen) {
    // The signals of 8-bit (60, 90, 200) at gamma 2.4 and a white of 203 cd/m2, by BT.2100's inverse
    // formulas.
    for (const auto& [transfer, signal] :
         {std::pair{"arib-std-b67", cv::Scalar(55, 89, 155)}, {"smpte2084", {74, 94, 123}}}) {
        film("v.mkv", 1,
             fmt::format(
                 "-vf scale=out_color_matrix=bt2020,format=yuv444p10le,setparams=color_primaries=bt2020:"
                 "color_trc={} -c:v ffv1",
                 transfer),
             cv::Mat(32, 32, CV_8UC3, signal));
        const cv::Vec3d colour = play("v.mkv").frames.at(0).image.at<cv::Vec3b>(16, 16);
        EXPECT_LT(cv::norm(colour - cv::Vec3d(60, 90, 200)), 6) << transfer << colour;
    }
}

TEST_F(VideoFile, AnyWidthIsConvertedToItsLastColumn) {
    for (const int width : {2, 17, 50, 100}) {
        const cv::Mat flat(20, width, CV_8UC3, cv::Scalar(40, 90, 200));
        film("v.mkv", 1, "-pix_fmt yuv420p -c:v rawvideo", flat);
        const cv::Mat image = play("v.mkv").frames.at(0).image;
        EXPECT_TRUE(image.isContinuous());
        EXPECT_LT(cv::norm(image, flat, cv::NORM_INF), 5) << width;
    }
}

TEST_F(VideoFile, AMovingDiscInInterlacedVideoIsOneDisc) {
    const cv::Mat woven = draw_discs({128, 96}, {disc(40, 48, 16)});
    const cv::Mat first = woven.clone();
    const cv::Mat second = draw_discs({128, 96}, {disc(80, 48, 16)});
    for (int y = 1; y < 96; y += 2) second.row(y).copyTo(woven.row(y));
    film("v.mts", 2, "-vf setfield=tff,format=yuv422p -c:v mpeg2video -flags +ildct+ilme", woven);
    const cv::Mat image = play("v.mts").frames.at(0).image;
    EXPECT_LT(mean_error(image, first), 3);
}

TEST_F(VideoFile, AFrameKeepsItsOwnSizeWhenTheSizeChanges) {
    const cv::Mat tall = draw_discs({64, 160}, {disc(30, 120, 14)});
    film("a.ts", 3, "-c:v mpeg2video");
    film("b.ts", 3, "-c:v mpeg2video", tall);
    write_file("joined.ts", read_file("a.ts") + read_file("b.ts"));
    const Played played = play("joined.ts");
    EXPECT_EQ(played.error, "");
    EXPECT_LT(mean_error(played.frames.at(0).image, clip_picture()), 4);
    EXPECT_LT(mean_error(played.frames.back().image, tall), 4);
}

TEST_F(VideoFile, ACutOrAHoleGivesTheOtherFramesAndThenAnError) {
    for (const auto& [file, options] :
         std::vector<std::pair<std::string, std::string>>{{"a.mp4", "-c:v mpeg4 -movflags faststart"},
                                                          {"a.ts", "-c:v libopenh264 -g 5"},
                                                          {"a.avi", "-c:v mjpeg"},
                                                          {"a.flv", "-c:v flv"},
                                                          {"late.mkv", "-c:v mpeg4 -output_ts_offset 100"},
                                                          {"live.mkv", "-c:v mpeg4 -live 1"}}) {
        film(file, 40, grain + options);
        expect_whole(file, 40);
        const std::string bytes = read_file(file);
        const std::size_t tenth = bytes.size() / 10;
        for (const std::string& spoilt :
             {bytes.substr(0, 6 * tenth + 1), std::string(bytes).replace(6 * tenth, tenth, tenth, '\0')}) {
            write_file(file, spoilt);
            const Played played = play(file);
            EXPECT_THAT(played.error, HasSubstr(file + ": the video is cut short")) << spoilt.size();
            EXPECT_GT(played.frames.size(), 10) << file;
        }
    }
}

TEST_F(VideoFile, ARecordingThatStartsBetweenKeyFramesIsNotDamaged) {
    for (const std::string codec : {"mpeg2video", "mpeg4"}) {
        film("a.ts", 30, grain + ("-g 10 -sc_threshold 1000000000 -c:v " + codec));
        const std::string bytes = read_file("a.ts");
        write_file("late.ts", bytes.substr(bytes.size() / 6));
        const Played played = play("late.ts");
        EXPECT_EQ(played.error, "");
        EXPECT_EQ(played.frames.size(), 20) << codec;
    }
}

TEST_F(VideoFile, AStopEndsItWithNoError) {
    film("a.mp4", 5, "-c:v mpeg4");
    std::atomic<bool> stop = false;
    const Video video = open_video("a.mp4", {.stop = [&] { return stop.load(); }});
    EXPECT_TRUE(video.next());
    stop = true;
    EXPECT_FALSE(video.next());
}

}  // namespace
}  // namespace circledet
