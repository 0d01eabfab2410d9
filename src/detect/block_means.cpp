#include "detect/block_means.hpp"

#include <cstdint>
#include <cstring>

#include <opencv2/core/utility.hpp>
#include <opencv2/imgproc.hpp>

namespace circledet {
namespace {

/// The sums of up to four channels, which one addition adds side by side.
using Pixel = std::uint64_t;
constexpr int pixel_room = sizeof(Pixel) / sizeof(std::uint16_t);

void add_rows(const cv::Mat& image, int first, int rows, int count, std::uint16_t* sums) {
    const std::uint8_t* top = image.ptr(first);
    for (int i = 0; i < count; ++i) sums[i] = top[i];
    for (int row = first + 1; row < first + rows; ++row) {
        const std::uint8_t* values = image.ptr(row);
        for (int i = 0; i < count; ++i) sums[i] += values[i];
    }
}

void add_columns(const std::uint16_t* sums, int channels, int columns, int blocks, std::uint16_t* totals) {
    for (int block = 0; block < blocks; ++block, totals += channels) {
        Pixel total = 0;
        for (int column = 0; column < columns; ++column, sums += channels) {
            Pixel pixel = 0;
            std::memcpy(&pixel, sums, sizeof pixel);
            total += pixel;
        }
        // What lies past the last channel is overwritten by the next block.
        std::memcpy(totals, &total, sizeof total);
    }
}

}  // namespace

void block_means(const cv::Mat& image, cv::Size block, cv::Mat& means) {
    const cv::Size blocks(image.cols / block.width, image.rows / block.height);
    // OpenCV has vector code for 2 x 2 alone. The sums of larger blocks than 16 x 16 overflow 16 bits.
    if (block == cv::Size(2, 2) || block.area() > 256) {
        const cv::Rect whole(0, 0, blocks.width * block.width, blocks.height * block.height);
        return cv::resize(image(whole), means, blocks, 0, 0, cv::INTER_AREA);
    }
    means.create(blocks, image.type());
    const int channels = image.channels();
    const int count = blocks.width * block.width * channels;
    constexpr int on_stack = 8192;
    cv::AutoBuffer<std::uint16_t, on_stack> sums(count + pixel_room);
    cv::AutoBuffer<std::uint16_t, on_stack> totals(blocks.width * channels + pixel_room);
    std::memset(sums.data() + count, 0, sizeof(Pixel));
    const cv::Mat row_of_totals(1, blocks.width, CV_16UC(channels), totals.data());
    for (int row = 0; row < blocks.height; ++row) {
        add_rows(image, row * block.height, block.height, count, sums.data());
        add_columns(sums.data(), channels, block.width, blocks.width, totals.data());
        row_of_totals.convertTo(means.row(row), CV_8U, 1.0 / block.area());
    }
}

}  // namespace circledet
