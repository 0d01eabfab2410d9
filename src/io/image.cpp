#include "io/image.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "circledet/calibration.hpp"
#include "detect/network_input.hpp"
#include "io/bit_depth.hpp"
#include "io/heif.hpp"
#include "io/jpeg.hpp"
#include "io/orientation.hpp"
#include "io/read_bytes.hpp"
#include "io/tiff.hpp"

namespace circledet {
namespace {

/// Turned by the header's orientation, and never by OpenCV's reading of EXIF, which differs.
cv::Mat decode_by_opencv(const std::string& bytes, const ImageHeader& header) {
    const cv::_InputArray buffer(reinterpret_cast<const uchar*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
    const cv::Mat pixels = cv::imdecode(buffer, cv::IMREAD_UNCHANGED);
    const bool tiff = header.format == ImageFormat::tiff;
    if (pixels.empty())
        throw Error(damaged_image + std::string(tiff ? ", or a kind of TIFF that cannot be read" : ""));
    return tiff ? pixels : turned(pixels, header.orientation);  // OpenCV turns a TIFF whatever it is told.
}

/// Of any format but JPEG, which alone can be decoded small.
cv::Mat decode_whole(const std::string& bytes, const ImageHeader& header) {
    if (header.format == ImageFormat::heif) return decode_heif(bytes);
    if (header.format == ImageFormat::tiff) {
        if (const std::optional<cv::Mat> pixels = decode_plain_tiff(bytes))
            return turned(*pixels, header.orientation);
    }
    return to_8_bit_bgr(decode_by_opencv(bytes, header));
}

}  // namespace

bool is_photo_name(const fs::path& file) {
    constexpr std::array extensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png", ".webp", ".tif",
                                    ".tiff", ".bmp",  ".heic", ".heif", ".hif", ".avif", ".jxl",
                                    ".jp2",  ".gif",  ".dng",  ".cr2",  ".cr3", ".nef",  ".arw",
                                    ".raf",  ".orf",  ".rw2",  ".ppm",  ".pgm"};
    return std::ranges::find(extensions, extension_of(file)) != extensions.end();
}

bool is_video_name(const fs::path& file) {
    constexpr std::array extensions{".mp4",  ".m4v", ".mov",  ".avi",   ".mkv", ".webm", ".mpg",  ".mpeg",
                                    ".ts",   ".mts", ".m2ts", ".m2t",   ".wmv", ".asf",  ".3gp",  ".3g2",
                                    ".flv",  ".ogv", ".mxf",  ".vob",   ".dv",  ".y4m",  ".h264", ".264",
                                    ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"};
    return std::ranges::find(extensions, extension_of(file)) != extensions.end();
}

bool starts_as_photo(const fs::path& file) {
    try {
        return image_format(bytes_of_file(file)).has_value();
    } catch (const Error&) {
        return false;
    }
}

ImageHeader read_image_header(const fs::path& file) {
    return about(file, [&] { return parse_image_header(bytes_of_file(file)); });
}

ReducedImage decode_image(const std::string& bytes, int longer_side) {
    const ImageHeader header = parse_image_header(bytes_of_text(bytes));
    if (header.format == ImageFormat::jpeg) {
        const int spare =
            longer_side > 0 ? std::max(header.stored.width, header.stored.height) / longer_side : 1;
        const int reduction =
            static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(spare, 1, 8))));
        return {turned(decode_jpeg(bytes, reduction), header.orientation), header.shown()};
    }
    const cv::Mat pixels = decode_whole(bytes, header);
    if (pixels.size() != header.shown()) throw Error(damaged_image);
    return {pixels, header.shown()};
}

cv::Mat read_depth(const fs::path& file) {
    const std::string bytes = read_file(file);
    return about(file, [&] {
        const ImageHeader header = parse_image_header(bytes_of_text(bytes));
        const bool may_be_deep = header.format == ImageFormat::png || header.format == ImageFormat::tiff;
        cv::Mat depth = may_be_deep ? decode_by_opencv(bytes, header) : cv::Mat();
        if (depth.type() != CV_16UC1)
            throw Error("depth must be a 16-bit image with one channel, not a picture of one");
        return depth;
    });
}

ReducedImage read_reduced(const fs::path& file, int longer_side) {
    const std::string bytes = read_file(file);
    return about(file, [&] { return decode_image(bytes, longer_side); });
}

ReducedImage read_reduced(const fs::path& file, const std::function<int(cv::Size)>& longer_side) {
    const std::string bytes = read_file(file);
    return about(file, [&] {
        return decode_image(bytes, longer_side(parse_image_header(bytes_of_text(bytes)).shown()));
    });
}

cv::Mat read_image(const fs::path& file) {
    return read_reduced(file, 0).pixels;
}

std::string encode_image(const cv::Mat& image, const std::string& extension, int jpeg_quality) {
    std::vector<int> settings;
    if (extension == ".jpg" || extension == ".jpeg") settings = {cv::IMWRITE_JPEG_QUALITY, jpeg_quality};
    std::vector<uchar> bytes;
    if (!cv::imencode(extension, image, bytes, settings))
        throw Error("the image cannot be saved as " + extension);
    return {bytes.begin(), bytes.end()};
}

void write_image(const fs::path& file, const cv::Mat& image) {
    write_file(file, about(file, [&] { return encode_image(image, extension_of(file)); }));
}

cv::Mat resized(const cv::Mat& image, int longer_side) {
    const cv::Size size = scaled_size(image.size(), longer_side);
    if (size == image.size()) return image;
    cv::Mat result;
    cv::resize(image, result, size, 0, 0,
               size.area() < image.size().area() ? cv::INTER_AREA : cv::INTER_LINEAR);
    return result;
}

}  // namespace circledet
