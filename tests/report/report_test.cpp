#include "dataset/formats/xml.hpp"
#include "io/image.hpp"
#include "report/browser.hpp"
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
    if (!has_browser()) GTEST_SKIP() << "chromium is not installed";
    const Json page = in_browser("report/report.html", R"(
        const shown = s => [...document.querySelectorAll(s)].filter(e => e.getBoundingClientRect().height > 20).length;
        return {comparison: shown('#comparison'), tables: shown('table'), plots: shown('figure svg'),
            pictures: [...document.images].filter(i => i.naturalWidth > 0).length, fetched: performance.getEntriesByType('resource').length,
            overflow: document.documentElement.scrollWidth - innerWidth};)");
    EXPECT_EQ(page["comparison"], 1);
    EXPECT_GE(page["tables"], 10);
    EXPECT_EQ(page["plots"], list_files("report/plots").size() / 2);
    EXPECT_EQ(page["pictures"], 2);
    EXPECT_EQ(page["fetched"], 0);
    EXPECT_LE(page["overflow"], 0);
}

TEST_F(Report, NamesItsSetAndShowsAWrongClassAsSuchBeforeThePlots) {
    const std::string page = read_file("report/report.html");
    EXPECT_THAT(page, HasSubstr("<h1>Evaluation on set</h1>"));
    const std::size_t confusion = page.find("&lt;script&gt;, found as =1+1 0.90");
    EXPECT_LT(page.find("wrong class"), confusion);
    EXPECT_LT(confusion, page.find("<svg"));
    EXPECT_THAT(page, HasSubstr("False alarms: the most confident</h3>\n<p>None."));
}

TEST_F(Report, PrintsTheFiguresWithNoThresholdOnlyForWantOfOne) {
    const std::string command = "circledet-eval --data set --detections '=<b>.jsonl' --out report";
    EXPECT_THAT(shell(command).out, HasSubstr("With no threshold"));
    EXPECT_THAT(shell(command + " --threshold 0.5").out, Not(HasSubstr("With no threshold")));
    EXPECT_THAT(read_file("report/report.html"), HasSubstr("With no threshold"));
}

TEST(Plot, HasAxesEvenWithoutPoints) {
    EXPECT_THAT(to_svg({.series = {{.name = "none"}}}), AllOf(HasSubstr(">0.2<"), Not(HasSubstr("nan"))));
}

}  // namespace
}  // namespace circledet
