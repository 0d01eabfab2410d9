// Which images a run takes, in what order, and what belongs together.

#include <fmt/format.h>

#include "circledet/image.hpp"
#include "circledet/pipeline.hpp"
#include "io/image.hpp"
#include "pipeline/detect_command.hpp"

namespace circledet {
namespace {

using Inputs = DetectCommand;

TEST_F(Inputs, AFolderGivesItsPhotosAsPeopleNumberThemAndThenItsSubfolders) {
    const std::vector<std::string> names{
        "in/2.png",      "in/009.png",    "in/10.png",     "in/100000000000000000000001.png",
        "in/f.png",      "in/f (2).png",  "in/f (11).png", "in/r2_f10.png",
        "in/r10_f2.png", "in/day9/1.png", "in/day10/1.png"};
    for (const std::string& name : names) write_image(name, photo());
    EXPECT_EQ(images_of(detect("in")), names);
}

TEST_F(Inputs, EachFolderIsASequenceOfItsOwn) {
    for (const char* row : {"rows/1", "rows/2"}) {
        for (int i = 0; i < 4; ++i) write_image(fmt::format("{}/{}.png", row, i), photo());
    }
    for (const std::string inputs : {"rows", "rows/1 rows/2", "rows/*/*.png"}) {
        EXPECT_THAT(detect(inputs + " --track --no-overlays --out out").err, HasSubstr("0 blue, 2 red"));
        EXPECT_THAT(read_file("out/counts.csv"),
                    AllOf(HasSubstr("distinct,rows/1,red,1,"), HasSubstr("distinct,rows/2,red,1,")));
    }
}

TEST_F(Inputs, AFruitMayHideForHalfASecondAtAnyFrameRate) {
    write_video(
        "v.avi", 60, [](int i) { return i >= 15 && i < 45 ? draw_discs({128, 96}, {}) : photo(); }, 60);
    EXPECT_EQ(detect("v.avi --track").lines().at(59)["counts"]["red"], 1);
}

TEST_F(Inputs, APathThatIsSentAgainIsSearchedAgainUnlessItsFolderWasSent) {
    write_image("in/a.png", photo());
    const auto send = [](const std::string& command) {
        return shell(command + " | circledet-detect --model $DISCS --threads 4 --out out -");
    };
    const Outcome again = send("yes in/a.png | head -n 20");
    EXPECT_EQ(again.status, 0) << again.err;
    EXPECT_THAT(again.lines(), SizeIs(20));
    EXPECT_THAT(images_of(send("find in")), ElementsAre("in/a.png"));
    EXPECT_THAT(images_of(send("printf in/a.png")), ElementsAre("in/a.png"));
}

TEST_F(Inputs, TheLibraryTakesPathsFromItsCallerAndNotFromStandardInput) {
    write_image("a.png", photo());
    EXPECT_THAT(error_of([] { detect_all(disc_model(), {"-"}, {}); }), HasSubstr("next_path"));
    PipelineOptions options;
    options.next_path = [left = 3]() mutable {
        return left-- > 0 ? std::optional<std::string>("a.png") : std::nullopt;
    };
    EXPECT_EQ(detect_all(disc_model(), {"-"}, options).counts.at("red"), 3);
}

TEST_F(Inputs, AVideoInAFolderAndANameThatIsNotUtf8AreMentioned) {
    write_image("in/gr\xFCn.png", photo());
    write_video("in/row.mp4", 2, [](int) { return photo(); });
    const Outcome outcome = detect("in");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.lines(), SizeIs(1));
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("passed over 1 video, such as in/row.mp4"), HasSubstr("not UTF-8")));
}

TEST_F(Inputs, AnAddressThatIsRefusedUnopenedShowsNoPassword) {
    write_file("camera.json", R"({"fx": 300, "fy": 300, "cx": 63.5, "cy": 47.5})");
    write_file("list", "rtsp://me:secret@camera.invalid/row\n");
    for (const char* arguments : {"- < list", "$(cat list) --depth . --intrinsics camera.json"}) {
        const Outcome outcome = detect(arguments);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("camera.invalid"), Not(HasSubstr("secret"))));
    }
}

class DepthInputs : public DetectCommand {
protected:
    static Outcome locate(const std::string& arguments, const std::vector<std::string>& photos,
                          const std::vector<std::string>& depths) {
        for (const std::string& name : photos) write_image(name, photo());
        for (const std::string& name : depths) write_image(name, cv::Mat1w(96, 128, 500));
        write_file("camera.json", R"({"fx": 300, "fy": 300, "cx": 63.5, "cy": 47.5})");
        return detect(arguments + " --intrinsics camera.json");
    }
};

TEST_F(DepthInputs, OneImageForTwoPhotosGoesToNeither) {
    const Outcome outcome =
        locate("in --depth d", {"in/a/1.jpg", "in/b/1.jpg", "in/b/2.jpg"}, {"d/1.png", "d/2.png"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(images_of(outcome), ElementsAre("in/b/2.jpg"));
    EXPECT_THAT(outcome.err, HasSubstr("in/a/1.jpg: d/1.png may be the depth of"));
}

TEST_F(DepthInputs, APathOutranksANameAlone) {
    const Outcome outcome =
        locate("in --depth d", {"in/1.jpg", "in/a/1.jpg", "in/b/1.jpg"}, {"d/1.png", "d/b/1.png"});
    EXPECT_THAT(images_of(outcome), ElementsAre("in/1.jpg", "in/b/1.jpg"));
}

TEST_F(DepthInputs, DepthMayLieAmongThePhotos) {
    const Outcome outcome = locate("in --depth in", {"in/1.jpg"}, {"in/1.png"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(images_of(outcome), ElementsAre("in/1.jpg"));
}

TEST_F(DepthInputs, APhotoThatIsStoredUpsideDownIsRefused) {
    write_file("in/1.jpg", with_orientation(encode_image(photo(), ".jpg"), 3));
    EXPECT_THAT(locate("in --depth d", {}, {"d/1.png"}).err, HasSubstr("EXIF orientation"));
}

}  // namespace
}  // namespace circledet
