#include "io/tiff.hpp"

#include <array>
#include <cstdarg>
#include <cstdint>
#include <memory>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <tiffio.h>

#include "circledet/error.hpp"
#include "io/image_header.hpp"

namespace circledet {
namespace {

/// A file in memory, as libtiff reads one.
struct Memory {
    std::string_view bytes;
    toff_t at = 0;

    static tmsize_t read(thandle_t self, void* buffer, tmsize_t count) {
        auto& [bytes, at] = *static_cast<Memory*>(self);
        const std::size_t copied = at < bytes.size() ? bytes.copy(static_cast<char*>(buffer), count, at) : 0;
        at += copied;
        return static_cast<tmsize_t>(copied);
    }
    static toff_t size(thandle_t self) { return static_cast<Memory*>(self)->bytes.size(); }
    static toff_t seek(thandle_t self, toff_t offset, int from) {
        toff_t& at = static_cast<Memory*>(self)->at;
        if (from != SEEK_CUR) at = from == SEEK_END ? size(self) : 0;
        return at += offset;
    }
};

struct Release {
    void operator()(TIFF* tiff) const { TIFFClose(tiff); }
    void operator()(TIFFOpenOptions* options) const { TIFFOpenOptionsFree(options); }
    void operator()(TIFFRGBAImage* image) const { TIFFRGBAImageEnd(image); }
};

std::unique_ptr<TIFF, Release> open(Memory& memory) {
    const std::unique_ptr<TIFFOpenOptions, Release> options(TIFFOpenOptionsAlloc());
    const auto keep_quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_quiet, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_quiet, nullptr);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 4 * max_image_pixels);
    const auto write = [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; };
    const auto close = [](thandle_t) { return 0; };
    return std::unique_ptr<TIFF, Release>(TIFFClientOpenExt("", "r", &memory, Memory::read, write,
                                                            Memory::seek, close, Memory::size, nullptr,
                                                            nullptr, options.get()));
}

}  // namespace

std::optional<cv::Mat> decode_plain_tiff(std::string_view bytes) {
    Memory memory{bytes};
    const std::unique_ptr<TIFF, Release> tiff = open(memory);
    if (!tiff) throw Error(damaged_image);
    std::uint16_t bits = 0;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits);
    std::uint16_t colours = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &colours);
    if (bits > 8 && (colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB)) return std::nullopt;

    TIFFRGBAImage image{};
    std::array<char, 1024> cause{};
    const int stop_at_errors = 1;
    if (TIFFRGBAImageBegin(&image, tiff.get(), stop_at_errors, cause.data()) == 0)
        throw Error(fmt::format("this kind of TIFF cannot be read ({})", cause.data()));
    const std::unique_ptr<TIFFRGBAImage, Release> begun(&image);
    image.req_orientation = image.orientation;  // libtiff would mirror, but not transpose.
    const cv::Mat rgba(checked_size(image.width, image.height), CV_8UC4);
    if (TIFFRGBAImageGet(&image, reinterpret_cast<std::uint32_t*>(rgba.data), image.width, image.height) == 0)
        throw Error(damaged_image);
    cv::Mat bgr;
    cv::cvtColor(rgba, bgr, cv::COLOR_RGBA2BGR);
    return bgr;
}

}  // namespace circledet
