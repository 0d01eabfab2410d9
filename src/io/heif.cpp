#include "io/heif.hpp"

#include <memory>
#include <new>

#include <fmt/format.h>
#include <libheif/heif.h>
#include <opencv2/imgproc.hpp>

#include "base/text.hpp"
#include "circledet/error.hpp"
#include "io/read_bytes.hpp"
#include "io/tiff_directories.hpp"

namespace circledet {
namespace {

struct Release {
    void operator()(heif_context* context) const { heif_context_free(context); }
    void operator()(heif_image_handle* handle) const { heif_image_handle_release(handle); }
    void operator()(heif_image* image) const { heif_image_release(image); }
};

void check(const heif_error& error) {
    if (error.code == heif_error_Ok) return;
    // libheif files the breach of its limits under the same code.
    if (error.code == heif_error_Memory_allocation_error &&
        error.subcode != heif_suberror_Security_limit_exceeded)
        throw std::bad_alloc();
    const bool unsupported =
        error.code == heif_error_Unsupported_feature || error.code == heif_error_Plugin_loading_error;
    throw Error(fmt::format("{} ({})", unsupported ? "this kind of HEIF cannot be read" : damaged_image,
                            trimmed(error.message)));
}

struct MainPicture {
    explicit MainPicture(std::string_view bytes) {
        heif_context_set_max_decoding_threads(context.get(), 0);  // The caller's threads each take a photo.
        heif_context_get_security_limits(context.get())->max_image_size_pixels = max_image_pixels;
        check(heif_context_read_from_memory_without_copy(context.get(), bytes.data(), bytes.size(), nullptr));
        heif_image_handle* found = nullptr;
        check(heif_context_get_primary_image_handle(context.get(), &found));
        handle.reset(found);
    }

    std::unique_ptr<heif_context, Release> context{heif_context_alloc()};
    std::unique_ptr<heif_image_handle, Release> handle;
};

}  // namespace

cv::Size heif_size(std::string_view bytes) {
    const MainPicture picture(bytes);
    return {heif_image_handle_get_width(picture.handle.get()),
            heif_image_handle_get_height(picture.handle.get())};
}

std::string heif_exif(std::string_view bytes) {
    const MainPicture picture(bytes);
    const heif_image_handle* handle = picture.handle.get();
    heif_item_id id = 0;
    if (heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", &id, 1) == 0) return "";
    std::string block(heif_image_handle_get_metadata_size(handle, id), '\0');
    check(heif_image_handle_get_metadata(handle, id, block.data()));
    // Its first four bytes say how far after them the header is.
    const ReadBytes read = bytes_of_text(block);
    return read(4 + FileBytes{&read, true}.number(0, 4), block.size());
}

cv::Mat decode_heif(std::string_view bytes) {
    const MainPicture picture(bytes);
    heif_image* decoded = nullptr;
    check(heif_decode_image(picture.handle.get(), &decoded, heif_colorspace_RGB, heif_chroma_interleaved_RGB,
                            nullptr));
    const std::unique_ptr<heif_image, Release> image(decoded);
    int step = 0;
    uchar* pixels = heif_image_get_plane(decoded, heif_channel_interleaved, &step);
    if (pixels == nullptr) throw Error(damaged_image);
    const cv::Mat rgb(heif_image_get_primary_height(decoded), heif_image_get_primary_width(decoded), CV_8UC3,
                      pixels, step);
    cv::Mat bgr;
    cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
    return bgr;
}

}  // namespace circledet
