#include "io/capture.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "io/heif.hpp"
#include "io/read_bytes.hpp"
#include "io/tiff_directories.hpp"

namespace circledet {
namespace {

constexpr int exif_directory = 0x8769;
constexpr int time_original = 0x9003;
constexpr int time_digitised = 0x9004;  // The first directory's own time is that of the last edit.
constexpr int focal_in_35mm = 0xA405;

/// From "2027:05:04 13:22:10". A camera whose clock was never set writes zeros or spaces.
std::string plain_time(std::string text) {
    constexpr std::string_view form = "0000-00-00 00:00:00";
    if (text.size() != form.size()) return "";
    for (std::size_t i = 0; i < form.size(); ++i) {
        if (form[i] != '0') {
            text[i] = form[i];
        } else if (text[i] < '0' || text[i] > '9') {
            return "";
        }
    }
    return text.starts_with("0") ? "" : text;
}

Capture capture_in(const FileBytes& exif) {
    TiffDirectories directories(exif);
    const std::uint64_t offset = directories.next()[exif_directory];
    if (offset == 0) return {};
    TiffDirectories::Tags tags = directories.at(offset);
    Capture capture;
    for (const int tag : {time_original, time_digitised}) {
        if (capture.time.empty() && tags.contains(tag)) capture.time = plain_time(exif.text(tags[tag], 19));
    }
    if (tags[focal_in_35mm] > 0) capture.focal_35mm = static_cast<double>(tags[focal_in_35mm]);
    return capture;
}

}  // namespace

Capture read_capture(const fs::path& photo) {
    try {
        const ReadBytes read = bytes_of_file(photo);
        const std::optional<ImageFormat> format = image_format(read);
        if (format == ImageFormat::heif) {
            const std::string block = heif_exif(read(0, max_file_bytes));
            const ReadBytes read_block = bytes_of_text(block);
            return capture_in({&read_block});
        }
        const std::optional<FileBytes> exif = format ? find_exif(*format, read) : std::nullopt;
        return exif ? capture_in(*exif) : Capture{};
    } catch (const Error&) {
        return {};  // The pixels may be sound all the same.
    }
}

}  // namespace circledet
