#include <opencv2/objdetect/aruco_detector.hpp>

#include "circledet/image.hpp"
#include "circledet/marker.hpp"
#include "dataset/formats/xml.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using MarkerPage = InScratch;

TEST_F(MarkerPage, IsArUcosNumber39AtTheSizeThatItsPngStates) {
    ASSERT_EQ(shell("circledet-data marker --size 47.5 --out m.png").status, 0);
    const cv::Mat page = read_image("m.png");
    std::vector<int> ids;
    std::vector<std::vector<cv::Point2f>> corners;
    cv::aruco::ArucoDetector(cv::aruco::getPredefinedDictionary(cv::aruco::DICT_4X4_50))
        .detectMarkers(page, corners, ids);
    ASSERT_THAT(ids, ElementsAre(39));
    // FFmpeg checks the chunks' sums.
    EXPECT_EQ(shell(CIRCLEDET_FFMPEG " -v error -err_detect crccheck+explode -i m.png -f null -").status, 0);
    const std::string bytes = read_file("m.png");
    const std::size_t at = bytes.find("pHYs");
    const double dots =
        (256 * static_cast<uchar>(bytes.at(at + 6)) + static_cast<uchar>(bytes.at(at + 7))) / 1000.0;
    EXPECT_NEAR((cv::norm(corners[0][1] - corners[0][0]) + 1) / dots, 47.5, 0.1);
    EXPECT_NEAR(page.cols / dots, 210, 0.1);
    const std::optional<MarkerPlane> plane = MarkerPlane::find(page, {47.5});
    if (!plane) FAIL() << "no marker was found";
    EXPECT_LT(cv::norm(cv::Point2f(plane->corners()[0]) - corners[0][0]), 1);
    EXPECT_NEAR(plane->diameter_mm({100, 3000, 10 * dots}).value_or(0), 20, 0.05);
}

TEST_F(MarkerPage, IsInMillimetresAsSvgAndPdf) {
    ASSERT_EQ(
        shell("circledet-data marker --size 60 --out m.svg && circledet-data marker --size 60 --out m.pdf")
            .status,
        0);
    const pugi::xml_document svg = read_xml("m.svg");
    EXPECT_STREQ(svg.child("svg").attribute("width").value(), "210mm");
    EXPECT_STREQ(svg.child("svg").attribute("viewBox").value(), "0 0 210 279");
    EXPECT_THAT(read_file("m.svg"), HasSubstr("M75.0000 74.5000h10.0000v10.0000"));
    const std::string pdf = read_file("m.pdf");
    EXPECT_THAT(pdf,
                AllOf(HasSubstr("[0 0 595.276 790.866]"), HasSubstr("75.0000 194.5000 10.0000 10.0000 re")));
    EXPECT_EQ(pdf.substr(std::stoul(pdf.substr(pdf.rfind("startxref") + 10)), 5), "xref\n");
}

TEST_F(MarkerPage, OverwritesNoOtherFileAndNamesItsFormats) {
    write_file("thesis.pdf", "mine");
    EXPECT_THAT(shell("circledet-data marker --size 50 --out thesis.pdf").err,
                HasSubstr("would be overwritten"));
    EXPECT_EQ(read_file("thesis.pdf"), "mine");
    EXPECT_THAT(shell("circledet-data marker --size 50 --out m.doc").err, HasSubstr(".pdf, .svg or .png"));
    EXPECT_EQ(shell("circledet-data marker --size 5 --out m.pdf").status, 2);
}

}  // namespace
}  // namespace circledet
