#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"
#include "circledet/image.hpp"
#include "io/image_header.hpp"

namespace circledet {

/// Whether the name is a photo's, also of a kind that cannot be read, such as a camera's raw file: those are
/// reported.
bool is_photo_name(const std::filesystem::path& file);
bool is_video_name(const std::filesystem::path& file);

/// Whether the file's first bytes are those of a photo that can be read.
bool starts_as_photo(const std::filesystem::path& file);

ImageHeader read_image_header(const std::filesystem::path& file);

/// A photo, perhaps decoded at less than its full size.
struct ReducedImage {
    cv::Mat pixels;     ///< 8-bit BGR, as a viewer shows it.
    cv::Size original;  ///< The full size.

    /// Full-size pixels for each decoded one.
    [[nodiscard]] cv::Point2d scale() const {
        return {static_cast<double>(original.width) / pixels.cols,
                static_cast<double>(original.height) / pixels.rows};
    }
    [[nodiscard]] Circle to_original(const Circle& c) const {
        return {c.x * scale().x, c.y * scale().y, c.radius * scale().x};
    }
};

/// Decodes a JPEG at a half, a quarter or an eighth of its size if its longer side is then still at least
/// `longer_side`. With 0, and for other formats, the image is whole.
ReducedImage decode_image(const std::string& bytes, int longer_side);
ReducedImage read_reduced(const std::filesystem::path& file, int longer_side);
/// The same, with a `longer_side` that depends on the photo's full size.
ReducedImage read_reduced(const std::filesystem::path& file, const std::function<int(cv::Size)>& longer_side);

/// The bytes of an image file; `extension` is such as ".jpg".
std::string encode_image(const cv::Mat& image, const std::string& extension, int jpeg_quality = 95);

/// `image` with its longer side at `longer_side`.
cv::Mat resized(const cv::Mat& image, int longer_side);

/// The whole of an image, as a box.
inline Box frame_of(int width, int height) {
    return {0, 0, static_cast<double>(width), static_cast<double>(height)};
}

}  // namespace circledet
