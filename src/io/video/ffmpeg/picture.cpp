#include "io/video/ffmpeg/picture.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <opencv2/core/utility.hpp>

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include "io/image_header.hpp"
#include "io/orientation.hpp"
#include "io/video/ffmpeg/hdr.hpp"

namespace circledet::ffmpeg {
namespace {

/// The decoder has made its own crop. This is the container's.
void crop(AVFrame& frame, const AVCodecParameters& coding) {
    const AVPacketSideData* margins = av_packet_side_data_get(
        coding.coded_side_data, coding.nb_coded_side_data, AV_PKT_DATA_FRAME_CROPPING);
    if (margins == nullptr || margins->size < 16) return;
    frame.crop_top = AV_RL32(margins->data);
    frame.crop_bottom = AV_RL32(margins->data + 4);
    frame.crop_left = AV_RL32(margins->data + 8);
    frame.crop_right = AV_RL32(margins->data + 12);
    check(av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED),
          "the video's crop does not fit its picture");
}

/// The two fields are of different moments, so a moving fruit would be two combs. The even rows are kept.
void keep_one_field(AVFrame& frame) {
    if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0 || frame.height < 4) return;
    frame.flags &= ~AV_FRAME_FLAG_INTERLACED;
    frame.height = frame.height / 4 * 2;  // Rows of colour are shared in pairs.
    for (int& step : frame.linesize) step *= 2;
}

int orientation_of(const AVFrame& frame) {
    const AVFrameSideData* side = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
    std::array<std::int32_t, 9> matrix{};
    if (side == nullptr || side->size < sizeof matrix) return 1;
    std::memcpy(matrix.data(), side->data, sizeof matrix);
    // It takes (x, y) to (a x + c y, b x + d y).
    const double a = matrix[0];
    const double b = matrix[1];
    const double c = matrix[3];
    const double d = matrix[4];
    const bool transposed = std::abs(b) > std::abs(a);
    return exif_orientation({transposed, (transposed ? c : a) < 0, (transposed ? b : d) < 0});
}

}  // namespace

cv::Mat shown_picture(AVFrame& frame, AVFormatContext& format, AVStream& stream, SwsContext& scaler) {
    crop(frame, *stream.codecpar);
    const double aspect = av_q2d(av_guess_sample_aspect_ratio(&format, &stream, &frame));
    const cv::Size size = checked_size(std::llround(frame.width * (aspect > 0 ? aspect : 1)), frame.height);
    keep_one_field(frame);

    // The scaler's vector code writes whole blocks, past the end of a row.
    const cv::Mat padded(size.height + 1, static_cast<int>(cv::alignSize(size.width, 32)), CV_8UC3);
    const Handle<AVFrame> shown = frame_over(padded, AV_PIX_FMT_BGR24, size);
    shown->colorspace = AVCOL_SPC_RGB;
    shown->color_range = AVCOL_RANGE_JPEG;
    // The scaler is to apply the matrix and the range, and leave the rest of the colours' description alone.
    const AVColorTransferCharacteristic transfer = frame.color_trc;
    frame.color_primaries = shown->color_primaries = AVCOL_PRI_BT709;
    frame.color_trc = shown->color_trc = AVCOL_TRC_BT709;
    av_frame_remove_side_data(&frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    av_frame_remove_side_data(&frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS);
    if (frame.colorspace == AVCOL_SPC_RESERVED) frame.colorspace = AVCOL_SPC_UNSPECIFIED;
    scaler.flags = SWS_BILINEAR;
    check(sws_scale_frame(&scaler, shown.get(), &frame), "the video's colours cannot be converted");

    cv::Mat image = padded(cv::Rect({}, size));
    if (transfer == AVCOL_TRC_ARIB_STD_B67) to_standard_range(image, HdrTransfer::hlg);
    if (transfer == AVCOL_TRC_SMPTE2084) to_standard_range(image, HdrTransfer::pq);
    image = turned(image, orientation_of(frame));
    return image.isContinuous() ? image : image.clone();
}

cv::Mat depth_picture(const AVFrame& frame) {
    if (frame.format != AV_PIX_FMT_GRAY16LE && frame.format != AV_PIX_FMT_GRAY16BE)
        throw Error("depth must be a video of 16-bit grey, not a picture of one");
    const bool little = frame.format == AV_PIX_FMT_GRAY16LE;
    cv::Mat1w depth(checked_size(frame.width, frame.height));
    for (int y = 0; y < depth.rows; ++y) {
        const std::uint8_t* bytes = frame.data[0] + static_cast<std::ptrdiff_t>(y) * frame.linesize[0];
        for (int x = 0; x < depth.cols; ++x)
            depth(y, x) = little ? AV_RL16(bytes + 2 * x) : AV_RB16(bytes + 2 * x);
    }
    return depth;
}

}  // namespace circledet::ffmpeg
