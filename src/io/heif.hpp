#pragma once

#include <string>
#include <string_view>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// The main picture of a HEIC or AVIF file, cropped and turned as the file says: its size, and its 8-bit BGR.
cv::Size heif_size(std::string_view bytes);
cv::Mat decode_heif(std::string_view bytes);

/// Its EXIF, from the TIFF header on; empty if it has none.
std::string heif_exif(std::string_view bytes);

}  // namespace circledet
