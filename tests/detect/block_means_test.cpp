#include "detect/block_means.hpp"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

namespace circledet {
namespace {

TEST(BlockMeans, AreThoseOfOpenCv) {
    cv::RNG random(1);
    for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4}) {
        for (const cv::Size block : {cv::Size(1, 2), {2, 2}, {3, 3}, {4, 7}, {16, 16}, {17, 16}}) {
            cv::Mat whole(60, 90, type);
            random.fill(whole, cv::RNG::UNIFORM, 0, 256);
            whole(cv::Rect(0, 0, 40, 40)) = cv::Scalar::all(255);
            const cv::Mat image = whole(cv::Rect(1, 2, 83, 55));
            const cv::Size blocks(image.cols / block.width, image.rows / block.height);
            cv::Mat expected;
            cv::resize(image(cv::Rect(0, 0, blocks.width * block.width, blocks.height * block.height)),
                       expected, blocks, 0, 0, cv::INTER_AREA);
            cv::Mat means;
            block_means(image, block, means);
            EXPECT_EQ(cv::norm(means, expected, cv::NORM_INF), 0) << block << ", type " << type;
        }
    }
}

}  // namespace
}  // namespace circledet
