#include "io/video/ffmpeg/writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include <opencv2/imgproc.hpp>

extern "C" {
#include <libavutil/opt.h>
}

#include "base/files.hpp"
#include "io/video/ffmpeg/handles.hpp"

namespace circledet::ffmpeg {
namespace {

constexpr int ticks_per_second = 90'000;
constexpr const char* cannot_write = "cannot write the video";

/// OpenH264 takes even sides of 16 pixels or more, and an area of at most 4096 x 2304 in whole blocks.
cv::Size video_size(cv::Size image) {
    constexpr double most_pixels = 9e6;
    const double scale = std::min(1.0, std::sqrt(most_pixels / image.area()));
    const auto side = [&](int pixels) { return std::max(16, (cvRound(pixels * scale) + 1) / 2 * 2); };
    return {side(image.width), side(image.height)};
}

/// At the top left, and shrunk if need be, so that a padded picture keeps the pixels of the results.
cv::Mat fitted(const cv::Mat& image, cv::Size size) {
    if (image.size() == size) return image;
    const double scale = std::min({1.0, 1.0 * size.width / image.cols, 1.0 * size.height / image.rows});
    const cv::Size inner(std::max(1, cvRound(image.cols * scale)), std::max(1, cvRound(image.rows * scale)));
    cv::Mat canvas = cv::Mat::zeros(size, image.type());
    cv::resize(image, canvas(cv::Rect({}, inner)), inner, 0, 0, cv::INTER_AREA);
    return canvas;
}

struct CloseOutput {
    void operator()(AVFormatContext* format) const {
        avio_closep(&format->pb);
        avformat_free_context(format);
    }
};

class Writer final : public VideoWriter {
public:
    Writer(fs::path file, double frames_per_second, int threads)
        : file_(std::move(file)), frames_per_second_(frames_per_second), threads_(threads) {}

    ~Writer() override {
        std::error_code ignored;
        if (format_) fs::remove(partial_file(file_), ignored);
    }

    void write(const cv::Mat& image, double time) override {
        about(file_, [&] {
            if (!format_) open(video_size(image.size()));
            const cv::Size size(encoder_->width, encoder_->height);
            // Several times as fast as FFmpeg's scaler.
            cv::cvtColor(fitted(image, size), planes_, cv::COLOR_BGR2YUV_I420);
            const Handle<AVFrame> frame = frame_over(planes_, AV_PIX_FMT_YUV420P, size);
            last_stamp_ = frame->pts =
                std::max<std::int64_t>(last_stamp_ + 1, std::llround(time * ticks_per_second));
            encode(frame.get());
        });
    }

    void finish() override {
        if (!format_) return;
        about(file_, [&] {
            encode(nullptr);
            check(av_write_trailer(format_.get()), cannot_write);
            check(avio_closep(&format_->pb), cannot_write);
            fs::rename(partial_file(file_), file_);
        });
        format_.reset();
    }

private:
    void open_encoder(cv::Size size) {
        const AVCodec* codec = avcodec_find_encoder_by_name("libopenh264");
        if (codec == nullptr)
            throw Error("this FFmpeg was built without OpenH264, which writing video needs");
        encoder_ = own(avcodec_alloc_context3(codec));
        encoder_->width = size.width;
        encoder_->height = size.height;
        encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
        encoder_->colorspace = AVCOL_SPC_SMPTE170M;  // OpenCV's conversion.
        encoder_->color_range = AVCOL_RANGE_MPEG;
        encoder_->time_base = {1, ticks_per_second};
        encoder_->framerate = av_d2q(frames_per_second_, ticks_per_second);
        encoder_->gop_size = cvCeil(4 * frames_per_second_);
        encoder_->thread_count = encoder_->slices = std::clamp(threads_, 1, 4);
        encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
        // A fixed quality suits any size and motion, and is the cheapest to encode.
        check(av_opt_set_from_string(encoder_->priv_data, "rc_mode=off:coder=cavlc:loopfilter=0", nullptr,
                                     "=", ":"),
              cannot_write);
        check(avcodec_open2(encoder_.get(), codec, nullptr), cannot_write);
    }

    void open(cv::Size size) {
        open_encoder(size);
        make_folder(file_.parent_path());
        AVFormatContext* format = nullptr;
        check(avformat_alloc_output_context2(&format, nullptr, "mp4", nullptr), cannot_write);
        std::unique_ptr<AVFormatContext, CloseOutput> output(format);
        AVStream* stream = avformat_new_stream(format, nullptr);
        if (stream == nullptr) throw std::bad_alloc();
        stream->time_base = encoder_->time_base;
        check(avcodec_parameters_from_context(stream->codecpar, encoder_.get()), cannot_write);
        check(avio_open(&format->pb, ("file:" + partial_file(file_).string()).c_str(), AVIO_FLAG_WRITE),
              cannot_write);
        format_ = std::move(output);
        check(avformat_write_header(format, nullptr), cannot_write);
    }

    void encode(const AVFrame* frame) {
        check(avcodec_send_frame(encoder_.get(), frame), cannot_write);
        for (;;) {
            const int status = avcodec_receive_packet(encoder_.get(), packet_.get());
            if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
            check(status, cannot_write);
            packet_->duration = std::llround(ticks_per_second / frames_per_second_);
            av_packet_rescale_ts(packet_.get(), encoder_->time_base, format_->streams[0]->time_base);
            check(av_write_frame(format_.get(), packet_.get()), cannot_write);
        }
    }

    fs::path file_;
    double frames_per_second_;
    int threads_;
    cv::Mat planes_;
    Handle<AVCodecContext> encoder_;
    Handle<AVPacket> packet_ = own(av_packet_alloc());
    std::unique_ptr<AVFormatContext, CloseOutput> format_;
    std::int64_t last_stamp_ = -1;
};

}  // namespace

std::unique_ptr<VideoWriter> create_writer(const fs::path& file, double frames_per_second, int threads) {
    return std::make_unique<Writer>(file, frames_per_second, threads);
}

}  // namespace circledet::ffmpeg
