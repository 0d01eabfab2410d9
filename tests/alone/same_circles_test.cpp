// Holds this build to the lines that circledet-detect printed on another kind of CPU, in the file that
// CIRCLEDET_EXPECTED names. The photos must be ones that the command does not reduce as it decodes them.

#include <cstdlib>
#include <fstream>

#include <gtest/gtest.h>
#include <opencv2/imgcodecs.hpp>

#include "base/json.hpp"
#include "circledet/detector.hpp"
#include "runtime/native/kernels.hpp"

namespace circledet {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

TEST(OtherCpu, ChoosesTheKernelsThatItHas) {
    EXPECT_EQ(native::supported_kernels().front().name, variable("CIRCLEDET_EXPECTED_KERNELS"));
}

TEST(OtherCpu, GivesTheSameCirclesWithTheShippedModel) {
    const Detector detector = Detector::load(shipped_model());
    std::ifstream lines(variable("CIRCLEDET_EXPECTED"));
    std::size_t compared = 0;
    for (std::string text; std::getline(lines, text);) {
        const Json line = parse_json(text);
        const std::string photo = line["image"];
        const std::vector<Detection> found = detector.detect(cv::imread(photo));
        EXPECT_EQ(found.size(), line["detections"].size()) << photo;
        for (const Json& expected : line["detections"]) {
            const auto close = [&](const char* key, double value) {
                return std::abs(expected[key].get<double>() - value) <= 0.1;
            };
            const auto same = [&](const Detection& d) {
                return close("x", d.circle.x) && close("y", d.circle.y) && close("radius", d.circle.radius);
            };
            EXPECT_TRUE(std::ranges::any_of(found, same)) << photo << ": " << expected;
            ++compared;
        }
    }
    EXPECT_GT(compared, 0);
}

}  // namespace
}  // namespace circledet
