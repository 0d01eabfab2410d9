#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "dataset/tools/scenes.hpp"
#include "io/image.hpp"
#include "support.hpp"

namespace circledet {
namespace {

class DataCommand : public InScratch {
protected:
    static Json check(const std::string& set) {
        const Outcome outcome = shell("circledet-data check --json " + set);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return parse_json(outcome.out);
    }

    static std::ptrdiff_t count(const Json& report, const std::string& kind) {
        return std::ranges::count_if(report["problems"],
                                     [&](const Json& problem) { return problem["kind"] == kind; });
    }

    /// Labels the photos in a folder, and deals them into splits in turn, as a careless user would.
    static void deal(const std::string& folder) {
        std::string csv = "image,x,y,radius,split\n";
        int turn = 0;
        for (const fs::path& file : list_files(folder)) {
            if (is_photo_name(file))
                csv += fmt::format("../{},20,20,9,{}\n", file.string(), splits(1, 1, 1)[turn++ % 3]);
        }
        write_file("dealt/t.csv", csv);
    }

    static void expect_leak_found_and_mended() {
        EXPECT_GT(count(check("dealt"), "leak"), 0);
        ASSERT_EQ(shell("circledet-data split dealt --val 0.25 --test 0.25 --out mended").status, 0);
        const Json mended = check("mended");
        EXPECT_EQ(count(mended, "leak"), 0);
        EXPECT_THAT(mended["splits"], SizeIs(3));
    }
};

TEST_F(DataCommand, CheckCountsAndNamesBrokenPhotos) {
    write_disc_set("set", splits(5, 2, 1));
    fs::remove("set/JPEGImages/p000.png");
    fs::resize_file("set/JPEGImages/p001.png", 300);
    const Json report = check("set");
    EXPECT_EQ(report["splits"]["train"]["images"], 5);
    EXPECT_EQ(report["splits"]["val"]["images"], 2);
    EXPECT_EQ(count(report, "missing_image"), 1);
    EXPECT_EQ(count(report, "broken_image"), 1);
    EXPECT_THAT(report["problems"], SizeIs(2));
    const Outcome strict = shell("circledet-data check --strict set");
    EXPECT_EQ(strict.status, 1);
    EXPECT_THAT(strict.out, HasSubstr("p001.png: the image is cut short"));
}

TEST_F(DataCommand, CheckSeesPhotosThatAnExportStretched) {
    write_image("set/a.jpg", draw_discs({640, 640}, {}));
    write_file("set/a.txt", "0 0.3 0.3 0.09 0.12\n0 0.6 0.3 0.06 0.08\n0 0.3 0.7 0.12 0.16\n");
    EXPECT_EQ(count(check("set"), "stretched"), 1);
}

TEST_F(DataCommand, CheckDoesNotTakeOnePhotoOfOblongFruitAmongOtherSizesForStretched) {
    for (int i = 0; i < 4; ++i) {
        write_image(fmt::format("set/{}.jpg", i), draw_discs({200 + i, 200 + i}, {}, i));
        write_file(
            fmt::format("set/{}.txt", i),
            fmt::format("0 0.3 0.3 0.1 {0}\n0 0.6 0.3 0.1 {0}\n0 0.3 0.7 0.1 {0}\n", i == 0 ? 0.14 : 0.1));
    }
    EXPECT_EQ(count(check("set"), "stretched"), 0);
}

TEST_F(DataCommand, CheckSeesAnObjectThatIsLabelledTwice) {
    write_image("set/a.jpg", draw_discs({100, 100}, {}));
    write_file("set/a.txt", "0 0.3 0.3 0.1 0.1\n0 0.6 0.3 0.1 0.1\n");
    EXPECT_EQ(count(check("set"), "repeated_shape"), 0);
    write_file("set/a.txt", "0 0.3 0.3 0.1 0.1\n0 0.6 0.3 0.1 0.1\n1 0.3 0.3 0.1 0.1\n");
    EXPECT_EQ(count(check("set"), "repeated_shape"), 1);
}

TEST_F(DataCommand, TilesOverlapCarryTheirLabelsAndStayTogether) {
    std::string csv = "image,x,y,radius\n";
    for (int i = 0; i < 4; ++i) {
        write_image(fmt::format("set/{}.jpg", i), draw_discs({720, 300}, {disc(280, 100, 30)}, i));
        csv += fmt::format("{}.jpg,280,100,30\n", i);
    }
    write_file("set/t.csv", csv);
    ASSERT_EQ(shell("circledet-data tile set --out tiles").status, 0);
    const Dataset tiles = read_dataset("tiles");
    ASSERT_THAT(tiles.photos, SizeIs(12));
    EXPECT_EQ(tiles.photos[0].labels.at(0).circle, (Circle{280, 100, 30}));
    EXPECT_EQ(tiles.photos[1].labels.at(0).circle, (Circle{70, 100, 30}));
    EXPECT_GT(read_image(tiles.photos[1].file).at<cv::Vec3b>(100, 70)[2], 180);
    EXPECT_THAT(tiles.photos[2].labels, IsEmpty());
    deal("tiles");
    expect_leak_found_and_mended();
}

TEST_F(DataCommand, ResizedAndMirroredCopiesStayTogetherAndOtherPhotosApart) {
    for (std::uint64_t i = 0; i < 8; ++i) {
        Random random({i});
        const cv::Mat photo = draw_scene({}, random).image;
        cv::Mat mirrored;
        cv::flip(photo, mirrored, 1);
        write_image(fmt::format("photos/{}a.png", i), photo);
        write_file(fmt::format("photos/{}b.jpg", i), encode_image(resized(photo, 170), ".jpg", 60));
        write_image(fmt::format("photos/{}c.jpg", i), resized(mirrored, 500));
    }
    deal("photos");
    EXPECT_EQ(count(check("dealt"), "leak"), 16);
    expect_leak_found_and_mended();
}

TEST_F(DataCommand, FramesComeEveryThreeSecondsAndAVideosStayTogether) {
    for (int video = 0; video < 4; ++video) {
        write_video(fmt::format("row{}.mp4", video), 70,
                    [&](int i) { return draw_discs({64, 48}, {}, 100 * video + i); });
    }
    ASSERT_EQ(shell("circledet-data frames row*.mp4 --out frames").status, 0);
    EXPECT_THAT(list_files("frames"), SizeIs(12));
    EXPECT_TRUE(fs::exists("frames/row2__frame_0000060.jpg"));
    deal("frames");
    expect_leak_found_and_mended();
}

TEST_F(DataCommand, ALoneVideoIsCutInTimeWithAGap) {
    write_video("row.mp4", 20, [](int i) { return draw_discs({64, 48}, {}, i); });
    ASSERT_EQ(shell("circledet-data frames row.mp4 --every 0.1 --out frames").status, 0);
    deal("frames");
    Dataset set = read_dataset("dealt");
    EXPECT_THAT(assign_splits(set.photos, {.val = 0.2, .test = 0}), ElementsAre(HasSubstr("cut in time")));
    std::string order;
    for (const Photo& photo : set.photos) order += photo.split.empty() ? '-' : photo.split[0];
    EXPECT_EQ(order, "ttttttttttttttt-vvvv");
}

TEST_F(DataCommand, DetectionsBecomeLabelsToCorrect) {
    write_image("photos/a.png", draw_discs({128, 96}, {disc(40, 40, 15, blue)}));
    ASSERT_EQ(
        shell("mkdir -p lines; circledet-detect --model $DISCS photos --out found > lines/d.jsonl").status,
        0);
    for (const std::string source : {"lines/d.jsonl", "found/fruit.csv"}) {
        ASSERT_EQ(
            shell("rm -rf labels; circledet-data convert " + source + " --to labelme --out labels").status,
            0);
        const Dataset set = read_dataset("labels");
        EXPECT_THAT(set.problems, IsEmpty());
        EXPECT_THAT(set.classes, ElementsAre("blue"));
        EXPECT_THAT(set.photos.at(0).labels.at(0).circle, near({40, 40, 15}, 2));
    }
}

TEST_F(DataCommand, TheRealSetsHaveTheirPublishedCounts) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    const std::map<std::string, std::map<std::string, std::pair<int, int>>> expected{
        {"makeml", {{"train", {563, 3094}}, {"val", {90, 320}}, {"test", {126, 683}}}},
        {"plantfactory", {{"train", {48, 811}}, {"test", {12, 211}}}},
        {"tomatod", {{"train", {200, 1706}}, {"val", {22, 247}}, {"test", {55, 468}}}},
        {"laboro", {{"test", {67, 453}}}},
        {"bccd", {{"train", {205, 2804}}, {"val", {87, 1137}}, {"test", {72, 945}}}}};
    for (const auto& [name, counts] : expected) {
        const Json report = check("'" + (shared_folder() / "data" / name).string() + "'");
        std::map<std::string, std::pair<int, int>> found;
        for (const auto& [split, summary] : report["splits"].items())
            found[split] = {summary["images"], summary["objects"]};
        EXPECT_EQ(found, counts) << name;
        EXPECT_EQ(count(report, "stretched"), 0) << name;
    }
}

TEST_F(DataCommand, OtherToolsSamplesOpenAsTheyAre) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    for (const std::string format : {"coco", "cvat", "labelme", "via", "voc", "yolo"}) {
        for (const fs::path& sample : list_folder(shared_folder() / "formats" / format)) {
            if (!fs::is_directory(sample)) continue;
            const Dataset set = read_dataset(sample);
            EXPECT_EQ(set.format, format) << sample;
            EXPECT_THAT(set.classes, Not(IsEmpty())) << sample;
            // Only VIA's samples come without their photos.
            EXPECT_EQ(std::ranges::all_of(set.photos, &Photo::readable), format != "via") << sample;
        }
    }
}

}  // namespace
}  // namespace circledet
