#include "io/image.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <vector>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "detect/network_input.hpp"

namespace circledet {

bool is_photo_name(const fs::path& file) {
    constexpr std::array extensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png",  ".webp", ".tif",
                                    ".tiff", ".bmp",  ".heic", ".heif", ".avif", ".jxl",  ".jp2",
                                    ".gif",  ".dng",  ".cr2",  ".cr3",  ".nef",  ".arw",  ".raf",
                                    ".orf",  ".rw2",  ".ppm",  ".pgm"};
    return std::ranges::find(extensions, extension_of(file)) != extensions.end();
}

ImageHeader read_image_header(const fs::path& file) {
    std::ifstream stream(file, std::ios::binary);
    return about(file, [&] {
        if (!stream) throw Error("the file cannot be opened");
        return parse_image_header(stream);
    });
}

ReducedImage decode_image(const std::string& bytes, int longer_side) {
    std::istringstream stream(bytes);
    const ImageHeader header = parse_image_header(stream);
    const int spare = header.jpeg && longer_side > 0
                          ? std::max(header.stored.width, header.stored.height) / longer_side
                          : 1;
    int flags = cv::IMREAD_COLOR;
    if (spare >= 2) flags = cv::IMREAD_REDUCED_COLOR_2;
    if (spare >= 4) flags = cv::IMREAD_REDUCED_COLOR_4;
    if (spare >= 8) flags = cv::IMREAD_REDUCED_COLOR_8;
    const cv::_InputArray buffer(reinterpret_cast<const uchar*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
    cv::Mat pixels = cv::imdecode(buffer, flags);
    if (pixels.empty()) throw Error("the image is cut short or damaged");
    const cv::Size original = spare >= 2 ? header.shown() : pixels.size();
    return {std::move(pixels), original};
}

ReducedImage read_reduced(const fs::path& file, int longer_side) {
    const std::string bytes = read_file(file);
    return about(file, [&] { return decode_image(bytes, longer_side); });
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
