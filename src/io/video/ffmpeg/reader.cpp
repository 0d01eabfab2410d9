#include "io/video/ffmpeg/reader.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "io/image_header.hpp"
#include "io/video/ffmpeg/container.hpp"
#include "io/video/ffmpeg/picture.hpp"
#include "io/video/ffmpeg/timeline.hpp"

namespace circledet::ffmpeg {
namespace {

std::optional<double> seconds_of(std::int64_t stamp, AVRational unit) {
    return stamp == AV_NOPTS_VALUE ? std::nullopt : std::optional(static_cast<double>(stamp) * av_q2d(unit));
}

Handle<AVCodecContext> open_decoder(const Container& container, int threads) {
    const AVStream& stream = container.stream();
    const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
    if (codec == nullptr)
        throw Error(fmt::format("the video's codec, {}, cannot be read",
                                avcodec_get_name(stream.codecpar->codec_id)));
    Handle<AVCodecContext> decoder = own(avcodec_alloc_context3(codec));
    check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), "the video cannot be decoded");
    decoder->pkt_timebase = stream.time_base;
    decoder->max_pixels = max_image_pixels;
    decoder->thread_count = std::min(threads, 16);
    if (container.live()) decoder->thread_type = FF_THREAD_SLICE;  // A thread for each frame delays them all.
    check(avcodec_open2(decoder.get(), codec, nullptr), "the video cannot be decoded");
    return decoder;
}

class Reader {
public:
    Reader(const VideoSource& source, const VideoOptions& options)
        : container_(source, options.stop),
          decoder_(open_decoder(container_, options.threads)),
          timeline_(seconds_of(container_.format().start_time, {1, AV_TIME_BASE}),
                    1 / container_.frames_per_second(), container_.is_spliceable()),
          depth_(options.depth) {}

    std::optional<Frame> next() {
        if (std::exchange(over_, true) || container_.stopped()) return std::nullopt;
        if (!decode()) {
            if (!container_.stopped()) check_end();
            return std::nullopt;
        }
        if (count_ == 0) clock_ = {};
        Frame frame{.index = count_++, .time = timeline_.advance(stamp())};
        if (frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0) note_damage();
        frame.image = depth_ ? depth_picture(*frame_)
                             : shown_picture(*frame_, container_.format(), container_.stream(), *scaler_);
        over_ = false;
        return frame;
    }

    [[nodiscard]] Video describe() const {
        const AVStream& stream = container_.stream();
        const double rate = container_.frames_per_second();
        const double seconds =
            seconds_of(stream.duration, stream.time_base)
                .value_or(seconds_of(container_.format().duration, {1, AV_TIME_BASE}).value_or(0));
        const long long frames = container_.live() ? 0 : std::llround(std::clamp(seconds * rate, 0.0, 1e12));
        return {.frames_per_second = rate, .frames = frames, .live = container_.live()};
    }

private:
    /// Fills `frame_`, passing over what cannot be decoded. Returns false at the end.
    bool decode() {
        for (bool draining = false;;) {
            int status = avcodec_receive_frame(decoder_.get(), frame_.get());
            if (status >= 0 && !lacks_its_key_frame()) return true;
            if (status == AVERROR_EOF || (draining && status == AVERROR(EAGAIN))) return false;
            if (status == AVERROR(EAGAIN)) {
                draining = !container_.read(*packet_);
                if (container_.damaged()) note_damage();
                // An empty packet repeats the picture before, but would tell the decoder that all is over.
                if (!draining && packet_->size == 0) continue;
                status = avcodec_send_packet(decoder_.get(), draining ? nullptr : packet_.get());
            }
            if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
            if (container_.stopped()) return false;
            if (status < 0 && !joining()) note_damage();
        }
    }

    /// Who joins a stream late misses the key frame that its first pictures build on.
    [[nodiscard]] bool joining() const {
        return count_ == 0 && (container_.live() || container_.is_spliceable());
    }

    /// The older codecs paint such pictures on grey. H.264 and HEVC hold them back until they are right.
    [[nodiscard]] bool lacks_its_key_frame() const {
        return joining() && decoder_->codec_id != AV_CODEC_ID_H264 &&
               decoder_->codec_id != AV_CODEC_ID_HEVC &&
               (frame_->pict_type == AV_PICTURE_TYPE_P || frame_->pict_type == AV_PICTURE_TYPE_B);
    }

    /// A live source that has no stamps of its own, such as Motion JPEG, is timed as it arrives.
    [[nodiscard]] std::optional<double> stamp() const {
        const AVInputFormat& format = *container_.format().iformat;
        const bool bare =
            (format.flags & AVFMT_NOTIMESTAMPS) != 0 || std::string_view(format.name).ends_with("_pipe");
        if (bare && container_.live()) return clock_.seconds();
        return seconds_of(frame_->best_effort_timestamp, container_.stream().time_base);
    }

    void note_damage() { damaged_at_ = damaged_at_.value_or(timeline_.now()); }

    void check_end() const {
        if (const std::optional<std::string> failure = container_.failure()) throw Error(*failure);
        if (count_ == 0) throw Error("the video has no frame that can be decoded");
        if (damaged_at_)
            throw Error(fmt::format("the video is cut short or damaged, at {:.1f} s or later", *damaged_at_));
    }

    Container container_;
    Handle<AVCodecContext> decoder_;
    Handle<AVPacket> packet_ = own(av_packet_alloc());
    Handle<AVFrame> frame_ = own(av_frame_alloc());
    Handle<SwsContext> scaler_ = own(sws_alloc_context());
    Timeline timeline_;
    bool depth_;
    Stopwatch clock_;
    long long count_ = 0;
    std::optional<double> damaged_at_;
    bool over_ = false;  ///< After the end, or any error.
};

}  // namespace

Video open_reader(const VideoSource& source, const VideoOptions& options) {
    try {
        const auto reader = about(source.name, [&] { return std::make_shared<Reader>(source, options); });
        Video video = reader->describe();
        video.name = source.name;
        video.next = [reader, name = fs::path(source.name)] {
            return about(name, [&] { return reader->next(); });
        };
        return video;
    } catch (const Error&) {
        if (!options.stop()) throw;
        return {.next = [] { return std::optional<Frame>(); }, .frames_per_second = 25, .name = source.name};
    }
}

}  // namespace circledet::ffmpeg
