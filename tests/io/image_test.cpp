#include "io/image.hpp"

#include <opencv2/imgproc.hpp>

#include "circledet/calibration.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using Image = InScratch;

TEST_F(Image, HeaderGivesTheSizeOfEveryFormat) {
    for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif", "a.bmp"}) {
        write_image(name, draw_discs({37, 21}, {}));
        EXPECT_EQ(read_image_header(name).shown(), cv::Size(37, 21)) << name;
    }
}

TEST_F(Image, PointsTurnAsThePixelsDoInEveryOrientation) {
    const std::string jpeg = encode_image(draw_discs({64, 48}, {disc(14, 10, 7)}), ".jpg");
    for (int orientation = 1; orientation <= 8; ++orientation) {
        write_file("a.jpg", with_orientation(jpeg, orientation));
        const ImageHeader header = read_image_header("a.jpg");
        const cv::Mat shown = read_image("a.jpg");
        ASSERT_EQ(header.shown(), shown.size());
        EXPECT_GT(shown.at<cv::Vec3b>(stored_to_shown({14, 10}, header))[2], 180) << orientation;
    }
}

TEST_F(Image, ALargeJpegIsDecodedSmallAndKeepsItsFullSize) {
    write_file("a.jpg", with_orientation(encode_image(draw_discs({1203, 801}, {}), ".jpg"), 6));
    const ReducedImage image = read_reduced("a.jpg", 256);
    EXPECT_EQ(image.pixels.size(), cv::Size(201, 301));
    EXPECT_EQ(image.original, cv::Size(801, 1203));
}

TEST_F(Image, AHugeClaimIsRefusedFromTheHeader) {
    using namespace std::string_literals;
    write_file("a.png",
               encode_image(draw_discs({8, 8}, {}), ".png").replace(16, 8, "\0\0\xEA\x60\0\0\xEA\x60"s));
    EXPECT_THAT(error_of([] { read_image("a.png"); }),
                AllOf(HasSubstr("a.png"), HasSubstr("60000 x 60000"), HasSubstr("250 megapixels")));
}

using Calibration = InScratch;

TEST_F(Calibration, ReadsOpenCvRosAndPlainFiles) {
    const std::string matrix = "[600., 0., 320., 0., 610., 240., 0., 0., 1.]";
    for (
        const std::string& text : std::vector<std::string>{
            R"({"width": 640, "height": 480, "fx": 600, "fy": 610, "cx": 320, "cy": 240, "coeffs": [0.1, 0, 0, 0, 0]})",
            "%YAML:1.0\n---\nimage_width: 640\ncamera_matrix: !!opencv-matrix\n  rows: 3\n  cols: 3\n  dt: "
            "d\n  data: " +
                matrix +
                "\ndistCoeffs: !!opencv-matrix\n  rows: 1\n  cols: 4\n  dt: d\n  data: [0.1, 0., 0., 0.]\n",
            "image_width: 640\ncamera_matrix:\n  data: " + matrix +
                "\ndistortion_model: plumb_bob\ndistortion_coefficients:\n  data: [0.1, 0]\n",
            "header:\n  frame_id: camera\nwidth: 640\nd: [0.1]\nk: " + matrix + "\n---\n"}) {
        write_file("camera.txt", text);
        const Intrinsics camera = read_intrinsics("camera.txt");
        EXPECT_THAT((std::vector{camera.fx, camera.fy, camera.cx, camera.cy, 1.0 * camera.width,
                                 camera.distortion[0]}),
                    ElementsAre(600, 610, 320, 240, 640, 0.1))
            << text;
    }
    write_file("camera.txt", "distortion_model: equidistant\nD: [0.1]\nK: " + matrix);
    EXPECT_THAT(error_of([] { read_intrinsics("camera.txt"); }), HasSubstr("rectify"));
    write_file("camera.txt", "{}");
    EXPECT_THAT(error_of([] { read_intrinsics("camera.txt"); }), HasSubstr("expected fx"));
}

}  // namespace
}  // namespace circledet
