#include "io/image_header.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

#include "base/files.hpp"
#include "io/heif.hpp"
#include "io/orientation.hpp"
#include "io/tiff_directories.hpp"

namespace circledet {
namespace {

using namespace std::string_view_literals;

struct Fields {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    std::uint64_t orientation = 0;  ///< 0 until one is stated. The first counts, as in viewers.
    std::uint64_t pages = 1;
    std::optional<FileBytes> exif;
};

void read_exif(const FileBytes& in, std::uint64_t at, Fields& fields) {
    if (fields.orientation != 0) return;
    try {
        const FileBytes exif{.read = in.read, .start = in.text(at, 4) == "Exif" ? at + 6 : at};
        if (!fields.exif) fields.exif = exif;
        fields.orientation = TiffDirectories(exif).next()[TiffDirectories::orientation];
    } catch (const Error&) {
        fields.orientation = 1;  // Viewers show a photo with damaged EXIF as it is stored.
    }
}

Fields read_tiff(const FileBytes& in) {
    using Tag = TiffDirectories;
    constexpr std::uint64_t preview = 1;
    constexpr std::uint64_t mask = 4;
    TiffDirectories directories(in);
    TiffDirectories::Tags first = directories.next();
    if ((first[Tag::kind] & preview) != 0)
        throw Error("the file starts with a preview, as a camera's raw file does; export it as JPEG or TIFF");
    if (first[Tag::channels] > 4)
        throw Error(
            fmt::format("the image has {} bands; save its red, green and blue", first[Tag::channels]));
    Fields fields{first[Tag::width], first[Tag::height], first[Tag::orientation], 1, in};
    while (directories.has_more()) {
        TiffDirectories::Tags tags = directories.next();
        // Cameras add a thumbnail without marking it as one.
        const bool small = tags[Tag::width] <= fields.width / 4 && tags[Tag::height] <= fields.height / 4;
        if (!small && (tags[Tag::kind] & (preview | mask)) == 0) ++fields.pages;
    }
    return fields;
}

Fields read_jpeg(const FileBytes& in) {
    constexpr std::uint64_t start_of_scan = 0xFFDA;
    Fields fields;
    for (std::uint64_t at = 2;;) {
        const std::uint64_t marker = in.number(at, 2);
        if (marker == start_of_scan) return fields;
        if (marker < 0xFFC0 || marker == 0xFFFF || (marker >= 0xFFD0 && marker <= 0xFFD9)) {
            ++at;  // Padding, or a marker that has no segment.
            continue;
        }
        if (marker <= 0xFFCF && marker != 0xFFC4 && marker != 0xFFC8 && marker != 0xFFCC) {
            fields.width = in.number(at + 7, 2);
            fields.height = in.number(at + 5, 2);
        }
        if (marker == 0xFFE1 && in.text(at + 4, 4) == "Exif") read_exif(in, at + 4, fields);
        at += 2 + in.number(at + 2, 2);
    }
}

Fields read_png(const FileBytes& in) {
    Fields fields{in.number(16, 4), in.number(20, 4)};
    for (std::uint64_t at = 8;; at += 12 + in.number(at, 4)) {
        const std::string chunk = in.text(at + 4, 4);
        if (chunk == "eXIf") read_exif(in, at + 8, fields);
        if (chunk == "acTL") fields.pages = in.number(at + 8, 4);
        if (chunk == "IEND" || chunk.size() < 4) return fields;
    }
}

Fields read_webp(const FileBytes& in) {
    constexpr std::uint64_t fourteen_bits = 1U << 14U;
    const std::string kind = in.text(12, 4);
    if (kind == "VP8 ") return {in.number(26, 2) % fourteen_bits, in.number(28, 2) % fourteen_bits};
    if (kind == "VP8L") {
        const std::uint64_t bits = in.number(21, 4);
        return {bits % fourteen_bits + 1, bits / fourteen_bits % fourteen_bits + 1};
    }
    Fields fields{.width = in.number(24, 3) + 1, .height = in.number(27, 3) + 1, .pages = 0};
    for (std::uint64_t at = 12; in.text(at, 8).size() == 8; at += 8 + (in.number(at + 4, 4) + 1) / 2 * 2) {
        if (in.text(at, 4) == "EXIF") read_exif(in, at + 8, fields);
        if (in.text(at, 4) == "ANMF") ++fields.pages;
    }
    return fields;
}

Fields read_bmp(const FileBytes& in) {
    if (in.number(14, 4) == 12) return {in.number(18, 2), in.number(20, 2)};  // OS/2's header.
    // A negative height means that the rows run downwards.
    const std::int64_t height = static_cast<std::int32_t>(in.number(22, 4));
    return {in.number(18, 4), static_cast<std::uint64_t>(std::abs(height))};
}

Fields read_fields(ImageFormat format, const ReadBytes& read) {
    const FileBytes big{&read, true};
    const FileBytes little{&read, false};
    switch (format) {
        case ImageFormat::jpeg: return read_jpeg(big);
        case ImageFormat::png: return read_png(big);
        case ImageFormat::webp: return read_webp(little);
        case ImageFormat::tiff: return read_tiff(little);
        case ImageFormat::bmp: return read_bmp(little);
        case ImageFormat::heif: break;
    }
    // HEIF turns its pictures by means of its own, which libheif applies. Its EXIF only repeats them.
    const cv::Size size = heif_size(read(0, max_file_bytes));
    return {static_cast<std::uint64_t>(size.width), static_cast<std::uint64_t>(size.height)};
}

}  // namespace

std::optional<ImageFormat> image_format(const ReadBytes& read) {
    constexpr std::array tiff_marks{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
    constexpr std::array heif_marks{"ftypheic"sv, "ftypheix"sv, "ftypheim"sv,
                                    "ftypheis"sv, "ftypmif1"sv, "ftypavif"sv};
    const std::string magic = read(0, 12);
    if (magic.starts_with("\xFF\xD8\xFF")) return ImageFormat::jpeg;
    if (magic.starts_with("\x89PNG")) return ImageFormat::png;
    if (magic.starts_with("RIFF") && magic.ends_with("WEBP")) return ImageFormat::webp;
    if (magic.starts_with("BM")) return ImageFormat::bmp;
    if (std::ranges::any_of(tiff_marks, [&](auto mark) { return magic.starts_with(mark); }))
        return ImageFormat::tiff;
    if (std::ranges::any_of(heif_marks, [&](auto mark) { return magic.ends_with(mark); }))
        return ImageFormat::heif;
    return std::nullopt;
}

std::optional<FileBytes> find_exif(ImageFormat format, const ReadBytes& read) {
    return read_fields(format, read).exif;
}

ImageHeader parse_image_header(const ReadBytes& read) {
    const std::optional<ImageFormat> format = image_format(read);
    if (!format && read(0, 1).empty()) throw Error("the file is empty");
    if (!format)
        throw Error("not a JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP image; convert it to one of these");
    const Fields fields = read_fields(*format, read);
    if (fields.pages > 1)
        throw Error("the file has several pages or frames; save each as a photo of its own");
    const bool stated = fields.orientation >= 1 && fields.orientation <= 8;
    return {checked_size(fields.width, fields.height), stated ? static_cast<int>(fields.orientation) : 1,
            *format};
}

cv::Size checked_size(std::uint64_t width, std::uint64_t height) {
    if (width == 0 || height == 0) throw Error("the image's header gives it no size");
    if (width > max_image_pixels / height) {
        throw Error(fmt::format("the image claims {} x {} pixels, more than the limit of {} megapixels",
                                width, height, max_image_pixels / 1'000'000));
    }
    return {static_cast<int>(width), static_cast<int>(height)};
}

cv::Point2d stored_to_shown(cv::Point2d point, const ImageHeader& header) {
    const Turn turn = turn_of(header.orientation);
    if (turn.transpose) point = {point.y, point.x};
    if (turn.mirror_x) point.x = header.shown().width - point.x;
    if (turn.mirror_y) point.y = header.shown().height - point.y;
    return point;
}

}  // namespace circledet
