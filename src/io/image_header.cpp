#include "io/image_header.hpp"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "circledet/error.hpp"

namespace circledet {
namespace {

using namespace std::string_view_literals;

/// Random access to a file, in one byte order.
struct Bytes {
    std::istream* stream;
    bool big_endian;

    /// Shorter than `count` at the end of the file.
    [[nodiscard]] std::string text(std::int64_t at, int count) const {
        std::string bytes(count, '\0');
        stream->clear();
        stream->seekg(at).read(bytes.data(), count);
        bytes.resize(stream->gcount());
        return bytes;
    }

    [[nodiscard]] std::int64_t number(std::int64_t at, int count) const {
        const std::string bytes = text(at, count);
        if (std::ssize(bytes) < count) throw Error("the image is cut short or damaged");
        std::int64_t value = 0;
        for (int i = 0; i < count; ++i) {
            value = value * 256 + static_cast<unsigned char>(bytes[big_endian ? i : count - 1 - i]);
        }
        return value;
    }
};

struct Fields {
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t orientation = 1;
};

/// The first directory of a TIFF structure, which is also what EXIF is.
Fields read_tiff(std::istream& stream, std::int64_t start) {
    Bytes in{&stream, false};
    in.big_endian = in.text(start, 2) == "MM";
    const std::int64_t directory = start + in.number(start + 4, 4);
    Fields fields;
    for (std::int64_t i = 0, count = in.number(directory, 2); i < count; ++i) {
        const std::int64_t entry = directory + 2 + 12 * i;
        const std::int64_t tag = in.number(entry, 2);
        const std::int64_t value = in.number(entry + 8, in.number(entry + 2, 2) == 3 ? 2 : 4);
        if (tag == 256) fields.width = value;
        if (tag == 257) fields.height = value;
        if (tag == 274) fields.orientation = value;
    }
    return fields;
}

std::int64_t exif_orientation(const Bytes& in, std::int64_t start) {
    try {
        return read_tiff(*in.stream, in.text(start, 4) == "Exif" ? start + 6 : start).orientation;
    } catch (const Error&) {
        return 1;  // Viewers show a photo with damaged EXIF as it is stored.
    }
}

Fields read_jpeg(const Bytes& in) {
    std::int64_t orientation = 1;
    for (std::int64_t at = 2;;) {
        const std::int64_t marker = in.number(at, 2);
        if (marker < 0xFF01 || marker == 0xFFFF) {  // Padding between segments.
            ++at;
            continue;
        }
        const bool frame =
            marker >= 0xFFC0 && marker <= 0xFFCF && marker != 0xFFC4 && marker != 0xFFC8 && marker != 0xFFCC;
        if (frame) return {in.number(at + 7, 2), in.number(at + 5, 2), orientation};
        if (marker == 0xFFE1 && in.text(at + 4, 4) == "Exif") orientation = exif_orientation(in, at + 4);
        at += 2 + in.number(at + 2, 2);
    }
}

Fields read_png(const Bytes& in) {
    Fields fields{in.number(16, 4), in.number(20, 4)};
    for (std::int64_t at = 8;; at += 12 + in.number(at, 4)) {
        const std::string chunk = in.text(at + 4, 4);
        if (chunk == "eXIf") fields.orientation = exif_orientation(in, at + 8);
        if (chunk == "IDAT" || chunk.size() < 4) return fields;
    }
}

Fields read_webp(const Bytes& in) {
    constexpr std::int64_t fourteen_bits = 1 << 14;
    const std::string kind = in.text(12, 4);
    if (kind == "VP8 ") return {in.number(26, 2) % fourteen_bits, in.number(28, 2) % fourteen_bits};
    if (kind == "VP8L") {
        const std::int64_t bits = in.number(21, 4);
        return {bits % fourteen_bits + 1, bits / fourteen_bits % fourteen_bits + 1};
    }
    Fields fields{in.number(24, 3) + 1, in.number(27, 3) + 1};
    for (std::int64_t at = 12; in.text(at, 8).size() == 8; at += 8 + (in.number(at + 4, 4) + 1) / 2 * 2) {
        if (in.text(at, 4) == "EXIF") fields.orientation = exif_orientation(in, at + 8);
    }
    return fields;
}

Fields read_bmp(const Bytes& in) {
    // A negative height means that the rows run downwards.
    return {in.number(18, 4), std::abs(std::int64_t{static_cast<std::int32_t>(in.number(22, 4))})};
}

}  // namespace

ImageHeader parse_image_header(std::istream& stream) {
    const Bytes big{&stream, true};
    const Bytes little{&stream, false};
    const std::string magic = big.text(0, 12);
    const bool jpeg = magic.starts_with("\xFF\xD8\xFF");
    const Fields fields = [&] {
        if (jpeg) return read_jpeg(big);
        if (magic.starts_with("\x89PNG")) return read_png(big);
        if (magic.starts_with("RIFF") && magic.ends_with("WEBP")) return read_webp(little);
        if (magic.starts_with("II*\0"sv) || magic.starts_with("MM\0*"sv)) return read_tiff(stream, 0);
        if (magic.starts_with("BM")) return read_bmp(little);
        throw Error(magic.empty() ? "the file is empty"
                                  : "not a JPEG, PNG, WebP, TIFF or BMP image; convert it to one of these");
    }();
    if (fields.width < 1 || fields.height < 1) throw Error("the image's header gives it no size");
    if (fields.width > max_image_pixels / fields.height) {
        throw Error(fmt::format("the image claims {} x {} pixels, more than the limit of {} megapixels",
                                fields.width, fields.height, max_image_pixels / 1'000'000));
    }
    return {{static_cast<int>(fields.width), static_cast<int>(fields.height)},
            fields.orientation >= 1 && fields.orientation <= 8 ? static_cast<int>(fields.orientation) : 1,
            jpeg};
}

cv::Point2d stored_to_shown(cv::Point2d point, const ImageHeader& header) {
    const int turn = header.orientation;
    if (turn >= 5) point = {point.y, point.x};
    if (turn == 2 || turn == 3 || turn == 6 || turn == 7) point.x = header.shown().width - point.x;
    if (turn == 3 || turn == 4 || turn == 7 || turn == 8) point.y = header.shown().height - point.y;
    return point;
}

}  // namespace circledet
