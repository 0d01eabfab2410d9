// Ripeness, millimetres and the tables that hold them, through the command.

#include <opencv2/imgproc.hpp>

#include "base/csv.hpp"
#include "circledet/image.hpp"
#include "harvest/marker_scene.hpp"
#include "io/image.hpp"
#include "pipeline/detect_command.hpp"
#include "report/browser.hpp"

namespace circledet {
namespace {

using namespace std::string_literals;

/// With a little-endian EXIF of two directories: the second has the time and a focal length.
std::string with_capture(const std::string& jpeg, const std::string& time, char focal_35mm = 0) {
    const std::string exif = "Exif\0\0II*\0\x08\0\0\0"s +
                             "\x01\0\x69\x87\x04\0\x01\0\0\0\x1A\0\0\0\0\0\0\0"s +
                             "\x02\0\x03\x90\x02\0\x14\0\0\0\x38\0\0\0\x05\xA4\x03\0\x01\0\0\0"s +
                             focal_35mm + std::string(7, '\0') + time + '\0';
    return jpeg.substr(0, 2) + "\xFF\xE1\0"s + static_cast<char>(exif.size() + 2) + exif + jpeg.substr(2);
}

class Measuring : public DetectCommand {
protected:
    /// Those columns of each row, joined by spaces.
    static std::vector<std::string> cells(const fs::path& file, const std::vector<std::string>& columns) {
        const CsvTable table = read_csv(file, {{columns[0]}});
        std::vector<std::string> rows;
        for (const CsvTable::Row& row : table.rows) {
            std::vector<std::string> chosen(columns.size());
            std::ranges::transform(columns, chosen.begin(), [&](const std::string& name) {
                return row.cells[table.column({name}).value()];
            });
            rows.push_back(fmt::format("{}", fmt::join(chosen, " ")));
        }
        return rows;
    }

    static void write_trial() {
        write_image("trial/a/may/1.png", draw_discs({128, 128}, {disc(30, 30, 10), disc(90, 90, 20)}));
        write_image("trial/a/june/1.png", photo());
        write_image("trial/a/june/2.png", draw_discs({128, 128}, {}));
        write_image("trial/<img src=x> #1/may/1%.png", photo());
    }
};

TEST_F(Measuring, OnlyTomatoesRipenUnlessTheUserSaysOtherwise) {
    ASSERT_EQ(shell("circledet-data scenes --count 3 --out set").status, 0);
    const Outcome tomatoes = shell("circledet-detect set");
    EXPECT_THAT(tomatoes.err, ::testing::ContainsRegex(
                                  R"(tomato \([1-9][0-9]* green, [0-9]+ turning, [1-9][0-9]* ripe\))"));
    EXPECT_THAT(shell("circledet-detect set --no-ripeness").out,
                AllOf(HasSubstr("tomato"), Not(HasSubstr("stage"))));
    EXPECT_THAT(shell("circledet-detect set --stage-cuts 0,0").err, HasSubstr("(0 green, 0 turning, "));
    for (const std::string cuts : {"0.8,0.2", "0.2", "0.2,7"})
        EXPECT_EQ(detect("set --stage-cuts " + cuts).status, 2);

    write_image("a.png", photo());
    EXPECT_THAT(detect("a.png").out, Not(HasSubstr("ripeness")));
    const Json found = detect("a.png --ripeness").lines().at(0)["detections"].at(0);
    EXPECT_EQ(found["stage"], "ripe");
    EXPECT_GE(found["ripeness"], 0.75);
}

TEST_F(Measuring, TotalsGoUpTheFolderTreeByStage) {
    write_trial();
    ASSERT_EQ(detect("trial/ --ripeness --out out").status, 0);
    EXPECT_THAT(
        cells("out/counts.csv", {"level", "name", "class", "count", "green", "turning", "ripe"}),
        ::testing::IsSupersetOf({"folder trial/a/may red 2 0 0 2", "folder trial/a/june red 1 0 0 1",
                                 "total trial/a red 3 0 0 3", "total trial/<img src=x> #1 red 1 0 0 1",
                                 "total trial red 4 0 0 4", "total trial blue 0 0 0 0"}));
    EXPECT_THAT(cells("out/counts.csv", {"level"}), ::testing::Contains("total").Times(6));
    ASSERT_EQ(
        shell("cd trial/a/may && circledet-detect --model $DISCS 1.png ../june --out ../../../up").status, 0);
    EXPECT_THAT(cells("up/counts.csv", {"level", "name", "class", "count"}),
                ::testing::Contains("total .. red 3"));
}

TEST_F(Measuring, EachFruitHasItsNumberDiameterFolderAndTime) {
    const std::string jpeg = encode_image(draw_discs({128, 128}, {disc(120, 64, 18)}), ".jpg");
    write_file("in/a.jpg", with_capture(jpeg, "2027:05:04 13:22:10"));
    write_file("in/b.jpg", with_capture(encode_image(photo(), ".jpg"), "0000:00:00 00:00:00"));
    write_file(
        "in/c.jpg",
        with_capture(encode_image(draw_discs({128, 128}, {disc(30, 30, 10), disc(90, 90, 20)}), ".jpg"),
                     "=cmd|' /C calc'!A0 "));
    const Outcome outcome = detect("in --mm-per-pixel 0.5 --out out");
    EXPECT_THAT(cells("out/fruit.csv", {"number", "cut_by_frame", "folder", "taken"}),
                ElementsAre("1 TRUE in 2027-05-04 13:22:10", "1 FALSE in ", "1 FALSE in ", "2 FALSE in "));
    EXPECT_NEAR(std::stod(cells("out/fruit.csv", {"diameter_px"})[1]), 30, 3);
    EXPECT_NEAR(std::stod(cells("out/fruit.csv", {"diameter_mm"})[1]), 15, 1.5);
    EXPECT_NEAR(outcome.lines().at(1)["detections"][0]["diameter_mm"], 15, 1.5);
}

TEST_F(Measuring, AMarkerGivesSizesAndAPhotoWithoutOneIsNamed) {
    // The photo is searched at an eighth of its size, where the marker is too small. It has a 26 mm lens.
    const MarkerScene scene{
        .size = {1200, 900}, .focal = 26 * 1500 / 43.27, .middle = {-60, 30, 450}, .tilt = 30};
    const Circle ball = scene.ball(scene.in_plane({1000, 250}), 110);
    cv::Mat image;
    cv::resize(draw_discs(scene.size / 10, {disc(ball.x / 10, ball.y / 10, ball.radius / 10)}), image,
               scene.size);
    write_file("in/marked.jpg",
               with_capture(encode_image(scene.draw(image), ".jpg"), "2027:05:04 13:22:10", 26));
    write_image("in/plain.jpg", image);
    const Outcome outcome = detect("in --marker 50 --out out");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("in/plain.jpg: no marker"), Not(HasSubstr("marked.jpg"))));
    const Json found = outcome.lines().at(0)["detections"].at(0);
    // The detector's own error of the radius is not the marker's.
    EXPECT_NEAR(found["diameter_mm"].get<double>() * ball.radius / found["radius"].get<double>(), 110, 2);
    EXPECT_TRUE(outcome.lines().at(1)["detections"].at(0).at("diameter_mm").is_null());
    EXPECT_EQ(cells("out/fruit.csv", {"image", "diameter_mm"}).back(), "in/plain.jpg ");
    EXPECT_EQ(detect("in --marker 50 --mm-per-pixel 1").status, 2);
}

TEST_F(Measuring, OnlyDistinctFruitOfAVideoHasACountToAddUp) {
    write_video("v.avi", 6, [](int) { return photo(); });
    for (int i = 0; i < 6; ++i) write_image(fmt::format("frames/{}.png", i), photo());
    const auto counts = [] {
        std::vector<std::string> rows =
            cells("out/counts.csv", {"class", "level", "count", "ripe", "in_view"});
        std::erase_if(rows, [](const std::string& row) { return row.starts_with("blue"); });
        return std::set(rows.begin(), rows.end());
    };
    EXPECT_THAT(detect("v.avi --ripeness --out out").err, HasSubstr("--track counts each once"));
    EXPECT_THAT(counts(), ElementsAre("red frame   1"));
    ASSERT_EQ(detect("v.avi frames --ripeness --track --out out").status, 0);
    EXPECT_THAT(counts(), ElementsAre("red distinct 1 1 ", "red frame   1", "red photo   1"));
}

TEST_F(Measuring, ALargePhotosOverlayIsSmallerButStillSharp) {
    cv::Mat large;
    cv::resize(photo(), large, {}, 28, 28);
    write_image("large.jpg", large);
    ASSERT_EQ(detect("large.jpg --out out").status, 0);
    EXPECT_EQ(read_image_header("out/overlays/large.jpg.overlay.jpg").stored, large.size() / 2);
}

TEST_F(Measuring, TheReviewPageCountsFiltersAndKeepsNamesAsText) {
    if (!has_browser()) GTEST_SKIP() << "chromium is not installed";
    write_trial();
    write_file("trial/</script><script>document.title='run'</script>.png", "broken");
    for (const std::string flags : {"", " --no-overlays"}) {
        const Outcome outcome = detect("trial --ripeness --out out" + flags);
        double lowest = 1;
        for (const Json& line : outcome.lines()) {
            for (const Json& found : line["detections"]) lowest = std::min<double>(lowest, found["score"]);
        }
        const Json page = in_browser("out/review.html", R"(
            const all = s => [...document.querySelectorAll(s)];
            const table = () => all('#counts tr').map(row => [...row.cells].slice(0, 6).map(c => c.textContent).join(' '));
            const loads = link => new Promise(done => Object.assign(new Image(),
                {onload: () => done(1), onerror: () => done(0), src: link.getAttribute('href')}));
            const answer = {title: document.title, table: table(), markup: all('img').length, warning: all('summary')[0].textContent,
                loaded: await Promise.all(all('#photos image').map(loads)), plots: all('#sizes svg').length,
                first: +all('#fruit figcaption')[0].textContent.match(/score ([0-9.]*)/)[1],
                overflow: document.documentElement.scrollWidth - innerWidth};
            all('#counts button').find(b => b.textContent == 'a').click();
            return {...answer, chosen: table().length, fruit: all('#fruit figure').length};)");
        EXPECT_EQ(page["title"], "Review of trial");
        EXPECT_EQ(page["table"], Json({"trial 4 4 0 0 4", "<img src=x> #1 1 1 0 0 1", "may 1 1 0 0 1",
                                       "a 3 3 0 0 3", "june 2 1 0 0 1", "may 1 2 0 0 2"}));
        EXPECT_EQ(page["markup"], 0);
        EXPECT_EQ(page["warning"], "1 input failed");
        EXPECT_EQ(page["loaded"], Json({1, 1, 1, 1}));
        EXPECT_EQ(page["plots"], 3);
        EXPECT_NEAR(page["first"], lowest, 0.006);
        EXPECT_LE(page["overflow"], 0);
        EXPECT_EQ(page["chosen"], 3);
        EXPECT_EQ(page["fruit"], 3);
    }
}

TEST_F(Measuring, TheReviewPageCountsEachTrackedFruitOnceAndShowsAPageAtATime) {
    if (!has_browser()) GTEST_SKIP() << "chromium is not installed";
    write_video("v.avi", 6, [](int) { return photo(); });
    for (int i = 0; i < 14; ++i) write_image(fmt::format("frames/{}.png", i), photo());
    ASSERT_EQ(detect("v.avi frames --track --out out").status, 0);
    const Json page = in_browser("out/review.html", R"(
        const shown = () => document.querySelectorAll('#photos figure').length;
        const answer = [document.querySelector('#summary').textContent.split(',')[0], shown(), document.querySelectorAll('video').length];
        document.querySelector('#photos-pages').lastChild.click();
        return [...answer, shown()];)");
    EXPECT_EQ(page, Json({"2 distinct fruit in 14 photos and 1 video", 12, 1, 3}));
}

}  // namespace
}  // namespace circledet
