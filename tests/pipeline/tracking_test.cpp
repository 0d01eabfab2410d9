#include <opencv2/imgproc.hpp>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "circledet/calibration.hpp"
#include "circledet/fruit_stream.hpp"
#include "circledet/pipeline.hpp"
#include "circledet/video.hpp"
#include "detect_command.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A pan over four fruit: the second is 1.5 m away, and the others' skin is at 0.5 m and a centimetre for
/// each frame, so that a position tells which depth it came from.
class TrackingCommand : public DetectCommand {
protected:
    static constexpr int frames = 20;

    void SetUp() override {
        DetectCommand::SetUp();
        write_video("row.avi", frames, [&](int i) { return wall_.colRange(5 * i, 5 * i + 128).clone(); });
        write_file("camera.json", R"({"fx": 300, "fy": 300, "cx": 63.5, "cy": 47.5})");
    }

    void write_depth(const std::function<std::string(int)>& name) const {
        for (int i = 0; i < frames; ++i) {
            cv::Mat1w depth(96, 128, 3000);
            for (const Label& each : discs_) {
                const double skin = &each == &discs_[1] ? 1500 : 500 + 10 * i;
                for (int ring = 13; ring > 0; --ring) {
                    cv::circle(depth, cv::Point2d(each.circle.x - 5 * i, each.circle.y), ring,
                               skin * (1 + (13 - std::sqrt(169 - (ring - 0.5) * (ring - 0.5))) / 300),
                               cv::FILLED);
                }
            }
            write_image(name(i), depth);
        }
    }
    void write_depth(int first = 0) const {
        write_depth([&](int i) { return fmt::format("depth/{}.png", first + i); });
    }

    static Outcome locate(const std::string& arguments) {
        return detect(arguments + " --intrinsics camera.json --no-overlays");
    }

    std::vector<Label> discs_{disc(30, 30, 13), disc(75, 65, 13), disc(130, 30, 13, blue), disc(190, 60, 13)};
    cv::Mat wall_ = draw_discs({230, 96}, discs_);
};

TEST_F(TrackingCommand, TracksCsvHasARowForEachCountedFruitAsTheLinesLastGaveIt) {
    const std::vector<Json> lines = detect("row.avi --track --out out --mm-per-pixel 2").lines();
    EXPECT_EQ(lines.back()["counts"], Json({{"blue", 1}, {"red", 3}}));
    std::map<std::string, Json> last;
    for (const Json& line : lines) {
        for (const Json& each : line["detections"]) last[each["id"].dump()] = each["track"];
    }
    const CsvTable table = read_csv("out/tracks.csv", {{"sequence"}});
    ASSERT_THAT(table.rows, SizeIs(4));
    for (const CsvTable::Row& row : table.rows) {
        const Json& track = last.at(table.cell(row, {"id"}));
        EXPECT_THAT(row.cells, SizeIs(table.header.size()));
        EXPECT_EQ(track["counted"], true);
        EXPECT_EQ(track["class"], table.cell(row, {"class"}));
        EXPECT_EQ(table.cell(row, {"best_image"}), "row.avi");
        for (const char* key : {"sightings", "first_time", "last_time", "best_frame", "diameter_mm"})
            EXPECT_EQ(track[key], number(table.cell(row, {key}), key)) << key;
        EXPECT_NEAR(track["diameter_mm"], 52, 6);
    }
}

TEST_F(TrackingCommand, AmongPhotosTheBestViewNamesItsPhoto) {
    for (int i = 0; i < 3; ++i)
        write_image(fmt::format("in/={}.png", i), wall_.colRange(51 * i, 51 * i + 128));
    detect("in --track --out out --no-overlays");
    const CsvTable table = read_csv("out/tracks.csv", {{"sequence"}});
    std::vector<double> places;
    for (const CsvTable::Row& row : table.rows) {
        const std::string frame = table.cell(row, {"best_frame"});
        EXPECT_EQ(table.cell(row, {"best_image"}), "in/=" + frame + ".png");
        places.push_back(number(table.cell(row, {"x"}), "x") + 51 * number(frame, "frame"));
    }
    using ::testing::DoubleNear;
    EXPECT_THAT(places, ::testing::UnorderedElementsAre(DoubleNear(30, 2), DoubleNear(75, 2),
                                                        DoubleNear(130, 2), DoubleNear(190, 2)));
}

TEST_F(TrackingCommand, DepthGoesWithAVideoHoweverItIsNumberedOrStored) {
    write_depth();
    const Outcome expected = locate("row.avi --depth depth --max-depth 1000");
    EXPECT_EQ(expected.status, 0) << expected.err;
    const std::vector<Json> lines = expected.lines();
    ASSERT_THAT(lines, SizeIs(frames));
    ASSERT_THAT(lines[0]["detections"].size(), ::testing::Ge(1));
    EXPECT_NEAR(lines[0]["detections"][0]["position_mm"][2], 522, 8);
    EXPECT_NEAR(lines[19]["detections"][0]["position_mm"][2], 720, 8);

    write_depth([](int i) { return fmt::format("one/cam2_{:04}.png", i + 1); });
    write_depth([](int i) { return fmt::format("stamps/d_{:.3f}.png", 1.7e9 + 0.1 * i); });
    write_depth([](int i) { return fmt::format("nested/row/{}.png", i); });
    for (const char* codec : {"ffv1", "png"})
        shell(fmt::format(CIRCLEDET_FFMPEG " -framerate 10 -i depth/%d.png -c:v {0} {0}.mkv", codec));
    for (const std::string source : {"one", "stamps", "nested", "ffv1.mkv", "png.mkv"})
        EXPECT_EQ(locate("row.avi --max-depth 1000 --depth " + source).out, expected.out) << source;
}

TEST_F(TrackingCommand, DepthThatCannotBePairedIsRefused) {
    write_depth(100);
    fs::remove("depth/105.png");
    fs::copy("row.avi", "other.avi");
    write_image("a.png", photo());
    for (const auto& [arguments, message] :
         {std::pair{"row.avi --depth depth", "19 depth images cannot be paired with the 20 frames"},
          {"row.avi other.avi --depth depth", "its depth must be in depth/row"},
          {"row.avi --depth other.avi", "other.avi: depth must be a video of 16-bit grey"},
          {"row.avi --depth .", "no numbered PNG"},
          {"a.png --depth other.avi", "photos need a folder"}}) {
        const Outcome outcome = locate(arguments);
        EXPECT_EQ(outcome.status, 1) << arguments;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, HasSubstr(message));
    }
}

TEST_F(TrackingCommand, BadDepthFramesAreNamedAndCostNeitherFramesNorTheCount) {
    write_depth();
    fs::remove("depth/4.png");
    write_file("depth/5.png", "no picture");
    write_image("depth/6.png", cv::Mat1w(96, 128, 60000));
    write_image("depth/7.png", cv::Mat1w(48, 64, 500));
    const Outcome outcome = locate("row.avi --track --depth depth --max-depth 1000 --out out");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("no depth for frame 4"), HasSubstr("depth/5.png"),
                                   HasSubstr("depth/6.png"), HasSubstr("depth/7.png")));
    const std::vector<Json> lines = outcome.lines();
    ASSERT_THAT(lines, SizeIs(frames));
    const Json& without = lines[6]["detections"].at(0);
    EXPECT_TRUE(without.at("position_mm").is_null());
    EXPECT_TRUE(without["track"].at("position_mm").is_null());
    EXPECT_GT(without["track"]["diameter_mm"], 30);
    EXPECT_NEAR(lines[8]["detections"].at(0)["position_mm"][2], 605, 8);
    EXPECT_EQ(lines.back()["counts"], Json({{"blue", 1}, {"red", 2}}));
    const CsvTable table = read_csv("out/tracks.csv", {{"sequence"}});
    EXPECT_THAT(table.rows, SizeIs(3));
    for (const CsvTable::Row& row : table.rows)
        EXPECT_GT(number(table.cell(row, {"visible"}), "visible"), 0.9);
}

TEST_F(TrackingCommand, AFruitStreamGivesWhatTheCommandDoes) {
    write_depth();
    const std::vector<Json> lines = locate("row.avi --track --depth depth --max-depth 1000").lines();
    FruitStream stream(Detector::load(disc_model()), {.max_depth_mm = 1000});
    const Video video = open_video("row.avi");
    while (const std::optional<Frame> frame = video.next()) {
        const DepthImage depth(read_depth(fmt::format("depth/{}.png", frame->index)), 1,
                               read_intrinsics("camera.json"), frame->image.size());
        const ImageResult result{.has_depth = true,
                                 .findings = stream.update(frame->image, frame->time, &depth),
                                 .classes = Detector::load(disc_model()).classes()};
        EXPECT_EQ(Json::parse(to_json_line(result))["detections"], lines.at(frame->index)["detections"]);
    }
    EXPECT_THAT(stream.tracker().records(), SizeIs(3));
}

}  // namespace
}  // namespace circledet
