#pragma once

#include <array>
#include <memory>
#include <new>
#include <string>

#include <opencv2/core/mat.hpp>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include "circledet/error.hpp"

namespace circledet::ffmpeg {

struct Free {
    void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
    void operator()(AVDictionary* options) const { av_dict_free(&options); }
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
    void operator()(SwsContext* scaler) const { sws_free_context(&scaler); }
    void operator()(AVIOContext* bytes) const {
        av_free(bytes->buffer);
        avio_context_free(&bytes);
    }
    void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
};

template <class T>
using Handle = std::unique_ptr<T, Free>;

/// Takes what one of FFmpeg's allocators returned.
template <class T>
Handle<T> own(T* object) {
    if (object == nullptr) throw std::bad_alloc();
    return Handle<T>(object);
}

/// FFmpeg's fixed words for a negative status. Unlike its log, they never quote an address.
inline std::string words_for(int status) {
    if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    return av_make_error_string(text.data(), text.size(), status);
}

inline void check(int status, const char* failure) {
    if (status < 0) throw Error(failure + (": " + words_for(status)));
}

/// A frame whose planes lie one after another in `pixels`, which must outlive it.
inline Handle<AVFrame> frame_over(const cv::Mat& pixels, AVPixelFormat format, cv::Size size) {
    Handle<AVFrame> frame = own(av_frame_alloc());
    frame->format = format;
    frame->width = size.width;
    frame->height = size.height;
    // FFmpeg copies a frame that has no counted buffer.
    frame->buf[0] =
        av_buffer_create(pixels.data, pixels.step * pixels.rows, [](void*, uchar*) {}, nullptr, 0);
    if (frame->buf[0] == nullptr) throw std::bad_alloc();
    check(
        av_image_fill_arrays(frame->data, frame->linesize, pixels.data, format, pixels.cols, size.height, 1),
        "the picture is too large");
    return frame;
}

}  // namespace circledet::ffmpeg
