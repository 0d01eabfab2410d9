#include "io/video/ffmpeg/container.hpp"

#include <chrono>
#include <fstream>
#include <thread>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>

extern "C" {
#include <libavdevice/version_major.h>
}

namespace circledet::ffmpeg {
namespace {

using Kind = VideoSource::Kind;

/// A camera or stream that is silent for this long is lost. Segments of HLS come up to ten seconds apart.
constexpr int patience_seconds = 20;

/// libavdevice takes longer to load than all the rest of FFmpeg, so only a camera waits for it.
const AVInputFormat* camera_format() {
    static const AVInputFormat* const format = [] {
        void* library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_LAZY);
        void* entry = library != nullptr ? dlsym(library, "avdevice_register_all") : nullptr;
        if (entry != nullptr) reinterpret_cast<void (*)()>(entry)();
        return av_find_input_format("video4linux2");
    }();
    if (format == nullptr) throw Error("this FFmpeg has no Video4Linux, which cameras need");
    return format;
}

}  // namespace

Container::Container(const VideoSource& source, std::function<bool()> stop)
    : kind_(source.kind), stop_(std::move(stop)) {
    open(source.location);
    damaged_ = false;  // A header that FFmpeg grumbles about and accepts has lost no picture.
    waiting_ = {};
    check(avformat_find_stream_info(format_.get(), nullptr), "the video cannot be read");
    const int best = av_find_best_stream(format_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (best < 0 || (format_->streams[best]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0)
        throw Error("there is no video in it");
    stream_ = format_->streams[best];
    const bool has_an_end = format_->duration > 0 || (format_->pb != nullptr && avio_size(format_->pb) > 0);
    live_ = kind_ == Kind::network ? !has_an_end : kind_ != Kind::file;
}

void Container::open(const std::string& location) {
    Handle<AVFormatContext> format = own(avformat_alloc_context());
    format->interrupt_callback = {.callback = interrupt, .opaque = this};
    if (kind_ == Kind::pipe) format->pb = pipe_.emplace(location, format->interrupt_callback).bytes();
    if (kind_ == Kind::camera) format->flags |= AVFMT_FLAG_NONBLOCK;
    // All that is read to learn the streams delays a live source's first frame.
    if (kind_ != Kind::file) format->max_analyze_duration = AV_TIME_BASE / 2;
    const AVInputFormat* forced = kind_ == Kind::camera ? camera_format() : nullptr;
    const bool local = kind_ == Kind::file || kind_ == Kind::pipe;
    // A path must not be taken for one of FFmpeg's protocols, nor a playlist on disk reach the network.
    const std::string url = local ? "file:" + location : location;
    AVDictionary* options = nullptr;
    if (local) av_dict_set(&options, "protocol_whitelist", "file", 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);  // UDP loses parts of pictures.
    AVFormatContext* opened = format.release();            // A failure frees it.
    const int status = avformat_open_input(&opened, url.c_str(), forced, &options);
    av_dict_free(&options);
    format_.reset(opened);
    if (status >= 0) return;
    if (timed_out()) throw Error(fmt::format("there was no answer in {} seconds", patience_seconds));
    if (local && (status == AVERROR_INVALIDDATA || status == AVERROR_EOF || status == AVERROR(EINVAL)))
        throw Error("not a video that can be read; it may be cut short before its index");
    check(status, local ? "the video cannot be opened" : "the camera or stream cannot be opened");
}

bool Container::timed_out() const {
    return (kind_ == Kind::camera || kind_ == Kind::network) && waiting_.seconds() > patience_seconds;
}

int Container::interrupt(void* self) {
    const Container& container = *static_cast<Container*>(self);
    return container.stopped() || container.timed_out() ? 1 : 0;
}

void Container::hear(void* speaker, int level, const char* /*text*/, va_list /*values*/) {
    if (level > AV_LOG_ERROR || speaker == nullptr) return;
    if (*static_cast<const AVClass**>(speaker) != avformat_get_class()) return;
    const AVIOInterruptCB& owner = static_cast<AVFormatContext*>(speaker)->interrupt_callback;
    if (owner.callback == interrupt) static_cast<Container*>(owner.opaque)->damaged_ = true;
}

bool Container::read(AVPacket& packet) {
    waiting_ = {};
    while (status_ == 0) {
        av_packet_unref(&packet);
        const int status = av_read_frame(format_.get(), &packet);
        if (interrupt(this) != 0) {
            status_ = AVERROR_EXIT;
        } else if (status == AVERROR(EAGAIN)) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        } else if (status < 0) {
            // Many formats report any failure of their bytes as the end.
            status_ = format_->pb != nullptr && format_->pb->error < 0 ? format_->pb->error : status;
        } else {
            extent_.add(packet, *format_, *stream_);
            if (packet.stream_index != stream_->index) continue;
            // A splice is flagged too, so in those formats the decoder is the judge.
            damaged_ = damaged_ || ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && !is_spliceable());
            return true;
        }
    }
    return false;
}

bool Container::is_spliceable() const {
    return (format_->iformat->flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)) != 0;
}

double Container::frames_per_second() const {
    for (const AVRational stated : {stream_->avg_frame_rate, stream_->r_frame_rate}) {
        if (const double rate = av_q2d(stated); rate > 0 && rate < 1e4) return rate;
    }
    return 25;
}

std::optional<std::string> Container::failure() const {
    if (status_ == AVERROR_EXIT)
        return fmt::format("the camera or stream gave no frame for {} seconds", patience_seconds);
    const bool ended = status_ == AVERROR_EOF;
    // A camera has no end of its own, wherever it is.
    if ((kind_ == Kind::camera || kind_ == Kind::network) && (live_ || !ended))
        return "the camera or stream was lost: " + (ended ? "the connection was closed" : words_for(status_));
    if (std::optional<std::string> shortfall = extent_.shortfall(*format_, *stream_)) return shortfall;
    if (!ended) return "the video is cut short or damaged: " + words_for(status_);
    return std::nullopt;
}

bool recognises(const std::filesystem::path& file) {
    constexpr int head_bytes = 1 << 16;
    std::string head(head_bytes + AVPROBE_PADDING_SIZE, '\0');
    const auto size = std::ifstream(file, std::ios::binary).read(head.data(), head_bytes).gcount();
    const AVProbeData data{
        .filename = "", .buf = reinterpret_cast<uchar*>(head.data()), .buf_size = static_cast<int>(size)};
    int least_score = AVPROBE_SCORE_RETRY;
    return av_probe_input_format2(&data, 1, &least_score) != nullptr;
}

}  // namespace circledet::ffmpeg
