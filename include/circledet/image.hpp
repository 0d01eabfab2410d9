#pragma once

#include <filesystem>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"

namespace circledet {

/// Reads a JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP file as 8-bit BGR, turned as a viewer shows it. Unlike
/// cv::imread, it throws Error for a file that is cut short or damaged, has several pages, or has more than
/// 250 megapixels.
CIRCLEDET_API cv::Mat read_image(const std::filesystem::path& file);

/// Writes an image atomically, in the format that the file's extension names.
CIRCLEDET_API void write_image(const std::filesystem::path& file, const cv::Mat& image);

}  // namespace circledet
