#include "dataset/formats/xml.hpp"
#include "io/image.hpp"
#include "report/class_captions.hpp"
#include "report/overlay.hpp"
#include "report/plot.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// A report in which the photo, the class and the detector all have hostile names.
class Report : public InScratch {
protected:
    void SetUp() override {
        InScratch::SetUp();
        write_image("set/<img src=x>.png", draw_discs({128, 128}, {}));
        write_file("set/t.csv",
                   "image,x,y,radius,class\n<img src=x>.png,30,30,9,<script>\n<img "
                   "src=x>.png,90,30,9,'=1+1\n<img src=x>.png,60,90,9,'=1+1\n");
        write_file(
            "=<b>.jsonl",
            R"({"image": "<img src=x>.png", "detections": [{"x": 30, "y": 30, "radius": 9, "score": 0.9, "class": "=1+1"},)"
            R"({"x": 90, "y": 30, "radius": 9, "score": 0.8, "class": "=1+1"}]})");
        ASSERT_EQ(
            shell("circledet-eval --data set --detections '=<b>.jsonl' --threshold 0.5 --out report").status,
            0);
    }
};

TEST_F(Report, KeepsUsersTextAsTextInHtmlSvgCsvAndJson) {
    EXPECT_THAT(read_file("report/report.html"), AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script")),
                                                       Not(HasSubstr("<img src=x")), Not(HasSubstr("<b>"))));
    EXPECT_EQ(read_xml("report/plots/1-classes.svg").select_nodes("//text[. = '<script>']").size(), 1);
    EXPECT_EQ(read_file("report/plots/precision-recall.csv"),
              "series,recall,precision\n'=<b>.jsonl,0.333333,1\n'=<b>.jsonl,0.666667,1\n");
    const Json metrics = read_json("report/metrics.json");
    EXPECT_EQ(metrics["classes"], Json({"<script>", "=1+1"}));
    EXPECT_EQ(metrics["results"][0]["confusion"], Json::parse("[[0, 1, 0], [0, 1, 1], [0, 0, 0]]"));
}

TEST_F(Report, ShowsItsTablesPlotsAndPicturesInABrowser) {
    if (shell("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
    // The page has no script. This one measures what the browser laid out.
    write_file("probe.html", read_file("report/report.html") + R"(<script>onload = () => {
        const shown = s => [...document.querySelectorAll(s)].filter(e => e.getBoundingClientRect().height > 20).length;
        document.body.textContent = JSON.stringify({comparison: shown('#comparison'), tables: shown('table'), plots: shown('figure svg'),
            pictures: [...document.images].filter(i => i.naturalWidth > 0).length, fetched: performance.getEntriesByType('resource').length,
            overflow: document.documentElement.scrollWidth - innerWidth}); }</script>)");
    const Outcome browser = shell(
        "timeout 60 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --window-size=500,900 --dump-dom "
        "probe.html");
    const std::size_t start = browser.out.find("{\"comparison");
    ASSERT_NE(start, std::string::npos) << browser.err;
    const Json page = parse_json(browser.out.substr(start, browser.out.find('}', start) + 1 - start));
    EXPECT_EQ(page["comparison"], 1);
    EXPECT_GE(page["tables"], 10);
    EXPECT_EQ(page["plots"], list_files("report/plots").size() / 2);
    EXPECT_EQ(page["pictures"], 3);
    EXPECT_EQ(page["fetched"], 0);
    EXPECT_LE(page["overflow"], 0);
}

TEST(Plot, HasAxesEvenWithoutPoints) {
    EXPECT_THAT(to_svg({.series = {{.name = "none"}}}), AllOf(HasSubstr(">0.2<"), Not(HasSubstr("nan"))));
}

TEST(Overlay, DrawsARingOnItsCircleAndNothingElsewhere) {
    cv::Mat3b image(60, 80, cv::Vec3b::all(100));
    const Circle circle{70.5, 20.5, 25};  // It leaves the image on two sides.
    draw_marks(image, {{circle, {255, 255, 0}}, {{-1e7, 1e7, 5}, {}, "far"}, {{40, 30, 1e7}}});
    for (int y = 0; y < image.rows; ++y) {
        for (int x = 0; x < image.cols; ++x) {
            const double off = std::abs(std::hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) - circle.radius);
            if (off > 0.25 && off < 2.25) continue;
            ASSERT_EQ(image(y, x), off < 1 ? cv::Vec3b(255, 255, 0) : cv::Vec3b::all(100)) << x << ", " << y;
        }
    }
}

TEST(Overlay, CaptionsAClassInLettersThatItsFontHas) {
    EXPECT_THAT(class_captions({"half ripe", "Grün", "未熟", "gr\xFCn"}),
                ElementsAre("half ripe", "Grun", "class 3", "class 4"));
}

}  // namespace
}  // namespace circledet
