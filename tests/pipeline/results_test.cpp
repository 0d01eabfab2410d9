// What a run leaves in its folder when something goes wrong.

#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/image.hpp"
#include "circledet/pipeline.hpp"
#include "pipeline/detect_command.hpp"

namespace circledet {
namespace {

class Results : public DetectCommand {
protected:
    void SetUp() override {
        DetectCommand::SetUp();
        for (const char* name : {"in/a.png", "in/b.png"}) write_image(name, photo());
    }

    static std::string tables() { return read_file("out/fruit.csv") + read_file("out/counts.csv"); }
    static std::size_t rows_in(const fs::path& table) { return words_of(read_file(table), "\n").size() - 1; }

    /// Sends a signal to a run once it has printed a line. `feed` writes to descriptor 3, the pipe "pipe",
    /// which stays open.
    static Outcome interrupt(const std::string& arguments, const std::string& feed,
                             const std::string& signal) {
        return shell(
            fmt::format("rm -f pipe lines; mkfifo pipe; exec 3<>pipe; timeout -s KILL 60 circledet-detect "
                        "--model $DISCS {} > lines & run=$!; timeout 20 {} >&3; "
                        "while [ ! -s lines ] && kill -0 $run; do sleep 0.02; done; kill -{} $(cat "
                        "/proc/$run/task/$run/children); wait $run",
                        arguments, feed, signal));
    }
};

TEST_F(Results, ARunThatFailsKeepsTheEarlierTables) {
    ASSERT_EQ(detect("in --out out").status, 0);
    const std::string before = tables();
    EXPECT_EQ(detect("ni --out out").status, 1);
    EXPECT_EQ(tables(), before);

    const Outcome partly = detect("in/a.png in/bb.png --out out");
    EXPECT_EQ(partly.status, 1);
    EXPECT_THAT(partly.err, HasSubstr("earlier tables are kept"));
    EXPECT_EQ(tables(), before);
    EXPECT_EQ(rows_in("out/fruit.incomplete.csv"), 1);

    ASSERT_EQ(detect("in/a.png --out out").status, 0);
    EXPECT_EQ(rows_in("out/fruit.csv"), 1);
    EXPECT_EQ(std::distance(fs::directory_iterator("out"), {}), 4);
}

TEST_F(Results, APhotoThatIsAlwaysBrokenDoesNotFreezeTheTables) {
    write_file("in/broken.jpg", "x");
    EXPECT_EQ(detect("in --out out").status, 1);
    EXPECT_EQ(rows_in("out/fruit.csv"), 2);
    EXPECT_EQ(detect("in --min-radius 50 --out out").status, 1);
    EXPECT_EQ(rows_in("out/fruit.csv"), 0);
}

TEST_F(Results, ASignalEndsARunThatWaitsForPathsAndKeepsTheEarlierTables) {
    ASSERT_EQ(detect("in --out out").status, 0);
    const std::string before = tables();
    for (const char* signal : {"INT", "TERM"}) {
        const Outcome outcome = interrupt("- --out out < pipe", "echo in/a.png", signal);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr("stopped before the end"));
        EXPECT_EQ(tables(), before);
        EXPECT_EQ(rows_in("out/fruit.incomplete.csv"), 1);
    }
}

TEST_F(Results, CtrlCIsTheProperEndOfALiveSourceAlsoWhenItIsSilent) {
    write_video("v.avi", 100, [](int) { return photo(); });
    const Outcome outcome = interrupt("pipe --out out", "head -c -2000 v.avi", "INT");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(rows_in("out/fruit.csv"), words_of(read_file("lines"), "\n").size());
    EXPECT_TRUE(fs::exists("out/overlays/live1.overlay.mp4"));
}

TEST_F(Results, AVideoThatIsStoppedKeepsItsEarlierOverlay) {
    write_video("v.avi", 20, [](int) { return photo(); });
    const Detector detector = Detector::load(disc_model(), {.threads = 1});
    PipelineOptions options{.out = "out"};
    EXPECT_FALSE(detect_all(detector, {"v.avi"}, options).stopped);
    const std::string before = tables() + read_file("out/overlays/v.avi.overlay.mp4");
    options.on_result = [](const ImageResult& result) { return result.frame < 4; };
    const PipelineSummary summary = detect_all(detector, {"v.avi"}, options);
    EXPECT_TRUE(summary.stopped);
    EXPECT_EQ(summary.images, 5);
    EXPECT_TRUE(tables() + read_file("out/overlays/v.avi.overlay.mp4") == before);
}

TEST_F(Results, AFolderTakesOneRunAtATime) {
    PipelineOptions options{.out = "out"};
    Outcome second;
    options.on_result = [&](const ImageResult&) {
        second = detect("in/b.png --out ./out/");
        return true;
    };
    detect_all(disc_model(), {"in/a.png"}, options);
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("another run is writing"));
    EXPECT_THAT(tables(), AllOf(HasSubstr("a.png"), Not(HasSubstr("b.png"))));
    EXPECT_EQ(detect("in/b.png --out out").status, 0);
}

TEST_F(Results, WhatIsMeantForAClosedStreamLandsInNoTable) {
    EXPECT_EQ(detect("in gone.png --out out 2>&-").status, 1);
    EXPECT_THAT(tables(), Not(HasSubstr("gone.png")));
    const Outcome outcome = detect("in --out out >&-");
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to standard output"));
    EXPECT_THAT(tables(), Not(HasSubstr("detections")));
}

TEST_F(Results, AFullDiskIsNamedAndLosesNothing) {
    ASSERT_EQ(detect("in --out out").status, 0);
    const std::string before = tables();
    const Outcome outcome = shell(
        "yes in/a.png | head -n 100 | prlimit --fsize=2000 circledet-detect --model $DISCS - --no-overlays "
        "--out out > /dev/null");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("review.html: cannot write the file: File too large"));
    EXPECT_EQ(tables(), before);
    EXPECT_EQ(std::distance(fs::directory_iterator("out"), {}), 4);
}

}  // namespace
}  // namespace circledet
