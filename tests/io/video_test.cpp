#include "circledet/video.hpp"

#include <semaphore>

#include "support.hpp"

namespace circledet {
namespace {

using namespace std::string_literals;
using VideoTest = InScratch;

/// Sets the display matrix in an MP4's track header, as a phone does.
void turn_clockwise(const fs::path& file, int degrees) {
    const std::string one = "\0\1\0\0"s;
    const std::string minus = "\xFF\xFF\0\0"s;
    const std::string zero(4, '\0');
    const std::map<int, std::string> rows{{90, zero + one + zero + minus + zero},
                                          {180, minus + zero + zero + zero + minus},
                                          {270, zero + minus + zero + one + zero}};
    std::string bytes = read_file(file);
    write_file(file, bytes.replace(bytes.find("tkhd") + 44, 20, rows.at(degrees)));
}

TEST_F(VideoTest, FramesAreTurnedAsAPlayerShowsThem) {
    for (const auto& [degrees, size, place] : {std::tuple{90, cv::Size(48, 64), cv::Point(36, 12)},
                                               {180, {64, 48}, {52, 36}},
                                               {270, {48, 64}, {12, 52}}}) {
        write_video("v.mp4", 2, [](int) { return draw_discs({64, 48}, {disc(12, 12, 8)}); });
        turn_clockwise("v.mp4", degrees);
        const cv::Mat image = open_video("v.mp4").next().value_or(Frame{}).image;
        ASSERT_EQ(image.size(), size);
        EXPECT_GT(image.at<cv::Vec3b>(place)[2], 180) << degrees;
    }
}

TEST(NewestFrames, PassesOverFramesThatCameWhileTheReaderWasBusyAndThenReportsAFailure) {
    std::binary_semaphore all_sent(0);
    long long count = 0;
    const FrameSource newest = newest_frames([&]() -> std::optional<Frame> {
        if (count < 50) return Frame{.index = count++};
        all_sent.release();
        throw Error("unplugged");
    });
    all_sent.acquire();
    EXPECT_EQ(newest().value_or(Frame{}).index, 49);
    EXPECT_EQ(error_of([&] { newest(); }), "unplugged");
}

}  // namespace
}  // namespace circledet
