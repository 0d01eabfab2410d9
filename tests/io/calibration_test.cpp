#include "circledet/calibration.hpp"

#include <opencv2/core/persistence.hpp>

#include "fuzz_rounds.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using namespace std::string_literals;
using Calibration = InScratch;
using Coefficients = std::array<double, 8>;

const std::string matrix = "[600., 0., 320., 0., 610., 240., 0., 0., 1.]";

Intrinsics read(const std::string& text) {
    write_file("camera.txt", text);
    return read_intrinsics("camera.txt");
}

std::string json(const std::string& more) {
    return R"({"width": 640, "height": 480, "fx": 600, "fy": 610, "ppx": 320, "ppy": 240, )" + more + "}";
}

/// As OpenCV's own sample writes it.
std::string opencv(const std::string& extension, const std::vector<double>& coefficients, int fisheye) {
    cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    storage << "calibration_time" << "Mon 10:15:00" << "image_width" << 640 << "board_width" << 9;
    storage << "fisheye_model" << fisheye << "camera_matrix"
            << cv::Mat(cv::Matx33d(600, 0, 320, 0, 610, 240, 0, 0, 1));
    storage << "distortion_coefficients" << cv::Mat(coefficients) << "avg_reprojection_error" << 0.3;
    storage << "image_points" << cv::Mat(2, 30, CV_32FC2, 7.5) << "corner" << "{:" << "x" << 1 << "}";
    return storage.releaseAndGetString();
}

std::vector<std::string> ordinary_lenses() {
    const std::string list = "[-0.3, 0.1, 0.002, 0.001, 0.05]";
    const std::string keys = R"("k1": -0.3, "k2": 0.1, "k3": 0.05, "p1": 0.002, "p2": 0.001)";
    std::vector texts{
        json(keys),
        json(R"("distortion": {"model": "plumb_bob", )" + keys + "}"),
        json(R"("distortion": {"type": "radtan", "coefficients": )" + list + "}"),
        json(R"("model": "distortion.brown_conrady", "coeffs": )" + list),
        json(R"("distortion_model": "Brown Conrady", "device": {"model": "D455"}, "dist": [)" + list + "], " +
             keys),
        "image_width: 640\ncamera_matrix:\n  rows: 3\n  cols: 3\n  data: " + matrix +
            "\ndistortion_model: plumb_bob\ndistortion_coefficients:\n  rows: 1\n  data: " + list,
        "header:\n  frame_id: camera\nwidth: 640\nd: " + list + "\nk: " + matrix +
            "\nroi:\n  width: 0\n---\n"};
    for (const char* extension : {".yaml", ".xml", ".json"})
        texts.push_back(opencv(extension, {-0.3, 0.1, 0.002, 0.001, 0.05}, 0));
    return texts;
}

TEST_F(Calibration, EachToolsFileGivesTheSameCamera) {
    for (const std::string& text : ordinary_lenses()) {
        SCOPED_TRACE(text);
        const Intrinsics camera = read(text);
        EXPECT_THAT((std::vector{camera.fx, camera.fy, camera.cx, camera.cy, 1.0 * camera.width}),
                    ElementsAre(600, 610, 320, 240, 640));
        EXPECT_EQ(camera.distortion, (Coefficients{-0.3, 0.1, 0.002, 0.001, 0.05}));
        EXPECT_EQ(camera.lens, Lens::pinhole);
    }
    EXPECT_EQ(read("K: [600, 1.5, 320, 0, 610, 240, 0, 0, 1]").skew, 1.5);
}

TEST_F(Calibration, AFisheyeIsKnownUnderEachOfItsNames) {
    for (const std::string& text :
         {json(R"("model": "distortion.kannala_brandt4", "coeffs": [0.1, 0.2, 0.3, 0.4, 0])"),
          json(R"("camera_model": "OPENCV_FISHEYE", "k1": 0.1, "k2": 0.2, "k3": 0.3, "k4": 0.4)"),
          json(R"("camera_model": "pinhole", "distortion_model": "equidistant", "D": [0.1, 0.2, 0.3, 0.4])"),
          json(R"("is_fisheye": true, "D": [0.1, 0.2, 0.3, 0.4])"),
          json(R"("type": "fisheye", "D": [0.1, 0.2, 0.3, 0.4])"), opencv(".xml", {0.1, 0.2, 0.3, 0.4}, 1),
          opencv(".yaml", {0.1, 0.2, 0.3, 0.4}, 1) + "distortion_model: equidistant\n"}) {
        SCOPED_TRACE(text);
        EXPECT_EQ(read(text).lens, Lens::fisheye);
        EXPECT_EQ(read(text).distortion, (Coefficients{0.1, 0.2, 0.3, 0.4}));
    }
    EXPECT_EQ(read("distortion_model: equidistant\nd: [0, 0, 0, 0]\nk: " + matrix).lens, Lens::fisheye);
}

TEST_F(Calibration, WhatCannotBeAppliedIsRefusedByName) {
    for (const auto& [more, named] : std::vector<std::pair<std::string, std::string>>{
             {R"("model": "distortion.ftheta", "coeffs": [0, 0, 0, 0, 0])", "ftheta"},
             {R"("model": "distortion.inverse_brown_conrady", "coeffs": [0.1, 0, 0, 0, 0])", "inverse_brown"},
             {R"("model": 5, "coeffs": [0.1, 0, 0, 0, 0])", "model is \"5\""},
             {R"("RadialDistortion": [0.1, 0.2])", "RadialDistortion"},
             {R"("distortion": {"terms": [0.1]})", "distortion.terms"},
             {R"("depth": {"coeffs": [0.1, 0, 0, 0, 0]})", "depth.coeffs"},
             {R"("optics": {"kind": "fisheye"})", "optics.kind"},
             {R"("k1": 0.1, "s1": 0.01)", "s1"},
             {R"("xi": 0.9)", "xi"},
             {R"("k1": 0.1, "k2": 0.2, "k3": 0.3, "k4": 0.4)", "equidistant"},
             {R"("k1": 0.1, "d": [0.2, 0, 0, 0])", "k1 differs"},
             {R"("d": [0.1, 0.2, 0.3])", "order of 3"},
             {R"("d": [0.1, 0, 0, 0, 0, 0, 0, 0, 0.1, 0, 0, 0])", "8 coefficients"},
             {R"("d": [0.1, "NaN", 0, 0])", "d must be a number"},
             {R"("d": [0.1, null, 0.2, 0, 0])", "d must be a number"},
             {R"("fisheye": true, "p1": 0.1)", "p1"},
             {R"("fisheye": true, "distortion_model": "plumb_bob")", "both"},
             {R"("K": [600, 0, 0, 0, 610, 0, 320, 240, 1])", "transposed"},
             {R"("cx": 100)", "twice"}}) {
        EXPECT_THAT(error_of([&] { read(json(more)); }), AllOf(HasSubstr("camera.txt"), HasSubstr(named)));
    }
    EXPECT_THAT(error_of([] { read("{}"); }), HasSubstr("expected fx"));
    EXPECT_EQ(read(json(R"("model": "distortion.inverse_brown_conrady", "coeffs": [0, 0, 0, 0, 0], "s1": 0)"))
                  .distortion,
              Coefficients{});
}

TEST_F(Calibration, AnEndlessFileIsRefused) {
    std::string aliases = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
    for (int i = 1; i < 14; ++i)
        aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
    for (const std::string& text : {aliases, "a: &a [*a]"s, "%YAML:1.0\na: " + std::string(100'000, '[')})
        EXPECT_THAT(error_of([&] { read(text); }), HasSubstr("too deep"));
}

TEST_F(Calibration, SurvivesMutatedFiles) {
    const std::vector<std::string> splices{"1e308", "-1", ".nan", "null", "[]", "{",    "\"", "0",
                                           "&a ",   "*a", ":",    "<a/>", "\n", "data", "? "};
    int opened = 0;
    int refused = 0;
    for (const std::string& seed : ordinary_lenses()) {
        Random random({seed.size()});
        for (int round = 0; round < fuzz_rounds(); ++round) {
            std::string text = seed;
            for (std::size_t edits = 1 + random.index(3); edits > 0; --edits)
                text.replace(random.index(text.size()), random.index(6),
                             splices[random.index(splices.size())]);
            const std::string error = error_of([&] {
                const Intrinsics camera = read(text);
                const DepthImage depth(cv::Mat1w(480, 640, 500), 1, camera, {640, 480});
                const Sphere sphere = depth.locate({500, 100, 4}).value_or(Sphere{});
                EXPECT_TRUE(std::isfinite(sphere.diameter_mm + sphere.position_mm[0])) << text;
            });
            ++(error.empty() ? opened : refused);
        }
    }
    EXPECT_GT(opened, 0);
    EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace circledet
