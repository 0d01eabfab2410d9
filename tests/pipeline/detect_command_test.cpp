#include "pipeline/detect_command.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/text.hpp"
#include "circledet/pipeline.hpp"
#include "circledet/video.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

using namespace std::string_literals;

TEST_F(DetectCommand, PrintsALineForEachPhotoInItsOwnPixels) {
    write_image("in/a.jpg", draw_discs({1280, 960}, {disc(400, 300, 150), disc(900, 600, 100, blue)}));
    write_image("in/b.png", draw_discs({128, 96}, {}));
    const Outcome outcome = detect("in --min-radius 120");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, ::testing::StartsWith(
                                 R"({"image":"in/a.jpg","width":1280,"height":960,"detections":[{"x":)"));
    const std::vector<Json> lines = outcome.lines();
    ASSERT_THAT(lines.at(0)["detections"], SizeIs(1));
    EXPECT_THAT(circle_of(lines[0]["detections"][0]), near({400, 300, 150}, 15));
    EXPECT_EQ(lines[0]["detections"][0]["class"], "red");
    const Json scores = lines[0]["detections"][0]["class_scores"];
    EXPECT_GT(scores.at("red"), scores.at("blue"));
    EXPECT_EQ(lines.at(1)["detections"], Json::array());
}

TEST_F(DetectCommand, NamesBadPhotosAndDoesTheRest) {
    const std::string jpeg = encode_image(photo(), ".jpg");
    write_file("in/cut.jpg", jpeg.substr(0, jpeg.size() / 2));
    write_file("in/empty.jpg", "");
    write_file("in/good.jpg", jpeg);
    write_file("in/phone.HEIC", "\0\0\0\x18"s + "ftypheic");
    write_file("in/text.jpg", "not a photo");
    const Outcome outcome = detect("in absent.png");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(images_of(outcome), ElementsAre("in/good.jpg"));
    for (const char* name : {"cut.jpg", "empty.jpg", "phone.HEIC", "text.jpg", "absent.png"})
        EXPECT_THAT(outcome.err, HasSubstr(name));
}

TEST_F(DetectCommand, ReadsEveryKindOfImageAndPassesOverHiddenFiles) {
    for (const char* name : {"a.JPG", "b.jpeg", "c é.png", "d.webp", "e.tif", "f.bmp"})
        write_image("in/"s + name, photo());
    cv::Mat other;
    cv::cvtColor(photo(), other, cv::COLOR_BGR2BGRA);
    write_image("in/g-alpha.png", other);
    photo().convertTo(other, CV_16U, 257);
    write_image("in/h-deep.png", other);
    write_file("in/i-cmyk.jpg", read_file(stored("cmyk.jpg")));
    cv::cvtColor(photo(), other, cv::COLOR_BGR2GRAY);
    write_image("in/z-grey.png", other);
    for (const char* name : {"in/.DS_Store", "in/._a.jpg", "in/notes.txt"}) write_file(name, "x");
    const Outcome outcome = detect("in");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const std::vector<Json> lines = outcome.lines();
    ASSERT_THAT(lines, SizeIs(10));
    for (int i = 0; i < 9; ++i) {
        EXPECT_THAT(circle_of(lines[i]["detections"].at(0)), near({40, 40, 15}, 1.5)) << lines[i];
        EXPECT_EQ(lines[i]["detections"][0]["class"], "red");
    }
}

TEST_F(DetectCommand, GivesEachPhotoItsOwnOverlayEvenInsideTheInput) {
    for (const char* name : {"in/a/1.jpg", "in/b/1.jpg", "in/a/1.png"}) write_image(name, photo());
    const std::string before = read_file("in/a/1.jpg");
    for (const std::string out : {"in", "in", "in/results"}) {
        EXPECT_THAT(images_of(detect("in in/a/1.jpg ./in/b --heatmap --out " + out)),
                    ElementsAre("in/a/1.jpg", "in/a/1.png", "in/b/1.jpg"));
        EXPECT_THAT(list_files(out + "/overlays"), SizeIs(6));
    }
    EXPECT_EQ(read_file("in/a/1.jpg"), before);
    const cv::Mat heat = read_image("in/overlays/a/1.png.heatmap.jpg");
    EXPECT_GT(cv::sum(heat.at<cv::Vec3b>(40, 40))[0], 2 * cv::sum(heat.at<cv::Vec3b>(80, 110))[0]);
}

TEST_F(DetectCommand, CountsByPhotoAndFolderWithZerosAndKeepsNamesAsText) {
    write_image("=1+1/a,\"b\".png", draw_discs({128, 128}, {disc(30, 30, 10), disc(90, 90, 20)}));
    write_image("=1+1/c.png", draw_discs({128, 128}, {disc(60, 60, 12)}));
    ASSERT_EQ(detect("=1+1 --out out --no-overlays").status, 0);
    EXPECT_FALSE(fs::exists("out/overlays"));
    using ::testing::MatchesRegex;
    using ::testing::StartsWith;
    EXPECT_THAT(
        words_of(read_file("out/counts.csv"), "\n"),
        ElementsAre("level,name,class,count,median_diameter_px", R"(photo,"'=1+1/a,""b"".png",blue,0,)",
                    MatchesRegex(R"(photo,.*,red,2,(29|30|31)\..)"), "photo,'=1+1/c.png,blue,0,",
                    StartsWith("photo,'=1+1/c.png,red,1,2"), "folder,'=1+1,blue,0,",
                    MatchesRegex(R"(folder,'=1\+1,red,3,2[2-5]\..)")));
    EXPECT_THAT(words_of(read_file("out/fruit.csv"), "\n"), SizeIs(4));

    write_file("mine/counts.csv", "my own counts\n");
    EXPECT_THAT(detect("=1+1 --out mine").err, HasSubstr("would be overwritten"));
    EXPECT_EQ(read_file("mine/counts.csv"), "my own counts\n");
}

TEST_F(DetectCommand, KeepsTheOrderOfStandardInputOnAnyNumberOfThreads) {
    std::vector<std::string> names;
    for (int i = 40; i > 0; --i)
        write_image(names.emplace_back(fmt::format("in/{}.png", i)),
                    draw_discs({i % 3 == 0 ? 900 : 64, 64}, {disc(30, 30, 9)}));
    write_file("list.txt", fmt::format("{}\r\n\r\n", fmt::join(names, "\r\n")));
    const Outcome parallel = detect("--threads 4 - < list.txt");
    EXPECT_EQ(images_of(parallel), names);
    EXPECT_EQ(parallel.out, detect("--threads 1 - < list.txt").out);
}

TEST_F(DetectCommand, ThePipelineStopsWhenAskedAndPassesOnACallersException) {
    for (int i = 0; i < 30; ++i) write_image(fmt::format("in/{:02}.png", i), photo());
    PipelineOptions options{.load = {.threads = 4}, .out = "out"};
    options.on_result = [](const ImageResult& result) { return result.image != "in/09.png"; };
    EXPECT_EQ(detect_all(disc_model(), {"in"}, options).counts.at("red"), 10);
    options.on_result = [](const ImageResult&) -> bool { throw Error("mine"); };
    EXPECT_EQ(error_of([&] { detect_all(disc_model(), {"in"}, options); }), "mine");
}

TEST_F(DetectCommand, TracksAndCountsThroughAVideoAndWritesItAnnotated) {
    std::vector<Label> discs(9);
    for (int i = 0; i < 9; ++i) discs[i] = disc(40 + 45 * i, 25 + 45 * (i % 2), 12, i % 3 == 0 ? blue : red);
    const cv::Mat wall = draw_discs({460, 96}, discs);
    write_video("row.mp4", 55, [&](int i) { return wall.colRange(6 * i, 6 * i + 128).clone(); });
    const Outcome outcome = detect("row.mp4 --track --out out");
    EXPECT_EQ(outcome.status, 0);
    const std::vector<Json> lines = outcome.lines();
    ASSERT_THAT(lines, SizeIs(55));
    EXPECT_EQ(lines[20]["frame"], 20);
    EXPECT_EQ(lines[20]["time"], 2.0);
    EXPECT_GT(lines[20]["detections"][0]["id"], 0);
    EXPECT_EQ(lines.back()["counts"], Json({{"blue", 3}, {"red", 6}}));
    EXPECT_THAT(outcome.err, HasSubstr("distinct fruit: 3 blue, 6 red"));
    EXPECT_EQ(open_video("out/overlays/row.mp4.overlay.mp4").frames, 55);
}

TEST_F(DetectCommand, ACutVideoGivesItsFramesAMessageAndStatusOne) {
    for (const std::string name : {"v.avi", "v.mkv"}) {
        write_video(name, 40, [](int i) { return draw_discs({128, 96}, {}, i); });
        EXPECT_EQ(detect(name).status, 0);
        fs::resize_file(name, fs::file_size(name) / 2);
        const Outcome outcome = detect(name);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr(name + ": the video is cut short"));
        EXPECT_THAT(outcome.lines(), SizeIs(AllOf(::testing::Gt(10), ::testing::Lt(30))));
    }
}

TEST_F(DetectCommand, ALiveSourceEndsOnItsNewestFrame) {
    write_video("v.avi", 60, [](int) { return photo(); });
    const Outcome outcome =
        shell("mkfifo camera; cat v.avi > camera & circledet-detect --model $DISCS --size 1024 camera");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    ASSERT_THAT(outcome.lines(), Not(IsEmpty()));
    EXPECT_EQ(outcome.lines().back()["frame"], 59);
}

TEST_F(DetectCommand, DepthGivesPositionsOrNullAndDropsTheNextRow) {
    const std::vector discs{disc(24, 48, 14), disc(64, 48, 14), disc(104, 48, 14)};
    write_image("in/a.jpg", draw_discs({128, 96}, discs));
    cv::Mat1w depth(96, 128, 3000);
    cv::circle(depth, {24, 48}, 20, 0, cv::FILLED);
    cv::circle(depth, {64, 48}, 14, 500, cv::FILLED);
    cv::circle(depth, {104, 48}, 14, 1500, cv::FILLED);
    write_image("depth/a.png", depth);
    write_file("camera.json", R"({"fx": 300, "fy": 300, "cx": 63.5, "cy": 47.5})");
    Json found =
        detect("in --depth depth --intrinsics camera.json --max-depth 1000").lines().at(0)["detections"];
    ASSERT_THAT(found, SizeIs(2));
    if (found[0]["x"] > found[1]["x"]) std::swap(found[0], found[1]);
    EXPECT_TRUE(found[0].at("position_mm").is_null());
    EXPECT_NEAR(found[1]["position_mm"][2], 522, 8);
    EXPECT_NEAR(found[1]["diameter_mm"], 49, 9);

    write_image("depth/a.png", depth.rowRange(0, 48));
    const Outcome misaligned = detect("in --depth depth --intrinsics camera.json");
    EXPECT_EQ(misaligned.status, 1);
    EXPECT_THAT(misaligned.err, HasSubstr("depth/a.png: the depth is 128 x 48"));
}

TEST_F(DetectCommand, EveryCommandHasHelpAVersionAndStatusTwoForWrongUsage) {
    for (const std::string name : {"data", "detect", "eval", "export"}) {
        EXPECT_THAT(shell("circledet-" + name + " --help").out,
                    AllOf(HasSubstr("Examples:\n  circledet-" + name),
                          Not(::testing::ContainsRegex("FLOAT|INT|TEXT"))));
        EXPECT_THAT(shell("circledet-" + name + " --version").out,
                    ::testing::MatchesRegex("circledet-[a-z]+ [0-9.]+\n"));
        EXPECT_EQ(shell("circledet-" + name + " --nonsense").status, 2);
    }
    EXPECT_THAT(shell("circledet-data split --help").out, AllOf(HasSubstr("--val N "), HasSubstr("coco|")));
    EXPECT_EQ(detect("a.jpg --threshold 50").status, 2);
}

TEST_F(DetectCommand, TheShippedModelFindsDrawnTomatoesFromAnyFolder) {
    ASSERT_EQ(shell("circledet-data scenes --count 7 --out set").status, 0);
    ASSERT_EQ(shell("circledet-eval --data set --split all --any-class --out report").status, 0);
    EXPECT_GT(read_json("report/metrics.json")["results"][0]["ap50"], 0.6);
}

TEST(JsonLine, HoldsClassScoresAndABoxOnlyWhereThereAreAny) {
    const Detection plain{.circle = {10, 20, 5}, .score = 0.5};
    const Detection full{
        .circle = {10, 20, 5}, .score = 0.5, .class_scores = {0.5, 0.25}, .box = Box{4, 16, 16, 24}};
    const std::string start = R"({"x":10.0,"y":20.0,"radius":5.0,"score":0.5,"class":"b")";
    EXPECT_EQ(to_json_line({.image = "i", .findings = {{plain, "b"}, {full, "b"}}, .classes = {"b", "a"}}),
              R"({"image":"i","width":0,"height":0,"detections":[)" + start + "}," + start +
                  R"(,"class_scores":{"b":0.5,"a":0.25},"box":[4.0,16.0,16.0,24.0]}]})");
}

}  // namespace
}  // namespace circledet
