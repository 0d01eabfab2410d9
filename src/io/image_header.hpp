#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <opencv2/core/types.hpp>

namespace circledet {

inline constexpr long long max_image_pixels = 250'000'000;
inline constexpr const char* damaged_image = "the image is cut short or damaged";

/// `heif` is HEIC and AVIF.
enum class ImageFormat : std::uint8_t { jpeg, png, webp, tiff, bmp, heif };

struct ImageHeader {
    cv::Size stored;      ///< Before the EXIF orientation is applied.
    int orientation = 1;  ///< EXIF's, 1 to 8.
    ImageFormat format = ImageFormat::jpeg;

    /// The size as a viewer shows it.
    [[nodiscard]] cv::Size shown() const {
        return orientation >= 5 ? cv::Size(stored.height, stored.width) : stored;
    }
};

/// Gives the bytes of a file from an offset; fewer at its end.
using ReadBytes = std::function<std::string(std::uint64_t at, std::size_t count)>;

/// By the file's first bytes.
std::optional<ImageFormat> image_format(const ReadBytes& read);

/// The one judge of a photo's size and orientation, for its labels and its pixels alike. Throws Error for a
/// file that is not one photo in a known format, and for more than `max_image_pixels`.
ImageHeader parse_image_header(const ReadBytes& read);

/// Throws Error for no pixels, and for more than `max_image_pixels`.
cv::Size checked_size(std::uint64_t width, std::uint64_t height);

/// Where a point of the stored image is in the shown one.
cv::Point2d stored_to_shown(cv::Point2d point, const ImageHeader& header);

}  // namespace circledet
