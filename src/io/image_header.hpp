#pragma once

#include <istream>

#include <opencv2/core/types.hpp>

namespace circledet {

inline constexpr long long max_image_pixels = 250'000'000;

struct ImageHeader {
    cv::Size stored;      ///< Before the EXIF orientation is applied.
    int orientation = 1;  ///< EXIF's, 1 to 8.
    bool jpeg = false;

    /// The size as a viewer shows it.
    [[nodiscard]] cv::Size shown() const {
        return orientation >= 5 ? cv::Size(stored.height, stored.width) : stored;
    }
};

/// Reads the header of a JPEG, PNG, WebP, TIFF or BMP file; OpenCV cannot without decoding the pixels.
/// Throws Error for any other content, and for more than `max_image_pixels`.
ImageHeader parse_image_header(std::istream& stream);

/// Where a point of the stored image is in the shown one.
cv::Point2d stored_to_shown(cv::Point2d point, const ImageHeader& header);

}  // namespace circledet
