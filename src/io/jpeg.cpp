#include "io/jpeg.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <new>
#include <vector>

#include <fmt/format.h>
#include <jpeglib.h>
#include <opencv2/core.hpp>
// It numbers its codes by the settings in jpeglib.h, so it must come after that.
#include <jerror.h>

#include "circledet/error.hpp"
#include "io/image_header.hpp"

namespace circledet {
namespace {

/// Webcams leave a few bytes between the coded data and the marker after it.
constexpr int most_stray_bytes = 32;

/// libjpeg's state, with its failures as exceptions.
class Decoder {
public:
    Decoder() {
        state.err = jpeg_std_error(&errors_);
        state.client_data = this;
        errors_.error_exit = give_up;
        errors_.emit_message = hear;
        run([&] { jpeg_create_decompress(&state); });
    }
    ~Decoder() { jpeg_destroy_decompress(&state); }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    /// libjpeg fails by a long jump, so `calls` must hold nothing that has a destructor.
    template <class Calls>
    void run(const Calls& calls) {
        if (setjmp(escape_) == 0) return calls();  // NOLINT(modernize-avoid-setjmp-longjmp)
        if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
        std::array<char, JMSG_LENGTH_MAX> words{};
        errors_.format_message(reinterpret_cast<j_common_ptr>(&state), words.data());
        const bool unsupported =
            errors_.msg_code == JERR_BAD_PRECISION || errors_.msg_code == JERR_CONVERSION_NOTIMPL;
        throw Error(fmt::format("{} ({})", unsupported ? "this kind of JPEG cannot be read" : damaged_image,
                                words.data()));
    }

    jpeg_decompress_struct state{};

private:
    [[noreturn]] static void give_up(j_common_ptr common) {
        // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
        std::longjmp(static_cast<Decoder*>(common->client_data)->escape_, 1);
    }

    /// Warnings about the coded pixels are failures. Those about the rest of the file are passed over.
    static void hear(j_common_ptr common, int /*level*/) {
        const jpeg_decompress_struct& state = static_cast<Decoder*>(common->client_data)->state;
        const int code = common->err->msg_code;
        const bool spoilt = code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC;
        const bool left_over = code == JWRN_EXTRANEOUS_DATA && state.input_scan_number > 0 &&
                               common->err->msg_parm.i[0] > most_stray_bytes;
        // A single scan of Huffman codes shows by itself whether it is whole, and may lack its last marker.
        const bool cut = code == JWRN_JPEG_EOF && (state.progressive_mode != 0 || state.arith_code != 0 ||
                                                   state.comps_in_scan < state.num_components);
        if (spoilt || left_over || cut) give_up(common);
    }

    jpeg_error_mgr errors_{};
    std::jmp_buf escape_{};
};

/// Zeros and other wrong bytes decode as well as any, but fill the picture too soon. Tells that from the
/// bytes after the last pixel, which in a sound file are a marker, padding, or a phone's own trailer.
bool ended_too_soon(std::string_view rest) {
    std::size_t marker = rest.find('\xFF');
    while (marker < rest.size() - 1 && rest[marker + 1] == '\0') marker = rest.find('\xFF', marker + 2);
    const std::string_view stray = rest.substr(0, marker);
    if (stray.size() <= most_stray_bytes) return false;
    const bool even = stray.find_first_not_of(stray.back(), 8) == std::string_view::npos;
    const bool closed = rest.substr(stray.size()).starts_with("\xFF\xD9");
    return closed ? !even : even;
}

/// The inks are stored inverted, as Adobe's programs write them.
cv::Mat bgr_of_inks(const cv::Mat& cmyk) {
    cv::Mat colour(cmyk.size(), CV_8UC3);
    const cv::Mat black(cmyk.size(), CV_8UC3);
    cv::mixChannels(cmyk, std::vector{colour, black}, {2, 0, 1, 1, 0, 2, 3, 3, 3, 4, 3, 5});
    cv::multiply(colour, black, colour, 1.0 / 255);
    return colour;
}

}  // namespace

cv::Mat decode_jpeg(std::string_view bytes, int reduction) {
    Decoder decoder;
    jpeg_decompress_struct& state = decoder.state;
    decoder.run([&] {
        jpeg_mem_src(&state, reinterpret_cast<const uchar*>(bytes.data()), bytes.size());
        jpeg_read_header(&state, TRUE);
    });
    checked_size(state.image_width, state.image_height);
    state.out_color_space = state.num_components == 4 ? JCS_CMYK : JCS_EXT_BGR;
    state.scale_num = 1;
    state.scale_denom = reduction;
    decoder.run([&] { jpeg_start_decompress(&state); });
    cv::Mat pixels(static_cast<int>(state.output_height), static_cast<int>(state.output_width),
                   CV_8UC(state.output_components));
    decoder.run([&] {
        while (state.output_scanline < state.output_height) {
            uchar* row = pixels.ptr(static_cast<int>(state.output_scanline));
            jpeg_read_scanlines(&state, &row, 1);
        }
    });
    const std::string_view rest(reinterpret_cast<const char*>(state.src->next_input_byte),
                                state.src->bytes_in_buffer);
    if (state.unread_marker == 0 && jpeg_input_complete(&state) == 0 && !rest.empty() && ended_too_soon(rest))
        throw Error(fmt::format("{} (its pixels end before its data)", damaged_image));
    return pixels.channels() == 4 ? bgr_of_inks(pixels) : pixels;
}

}  // namespace circledet
