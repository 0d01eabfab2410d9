#include "io/video/ffmpeg/extent.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

extern "C" {
#include <libavutil/opt.h>
}

namespace circledet::ffmpeg {
namespace {

/// By the header, or 0. FFmpeg's estimates come from the bytes that are there, as does its length of a cut
/// AVI.
double stated_seconds(const AVFormatContext& format, const AVStream& video, bool avi) {
    constexpr std::int64_t placeholder = 1 << 30;  // In an AVI that was written to a pipe.
    if (avi)
        return video.nb_frames < placeholder ? static_cast<double>(video.nb_frames) * av_q2d(video.time_base)
                                             : 0;
    const bool stated =
        format.duration_estimation_method == AVFMT_DURATION_FROM_STREAM && format.duration > 0;
    return stated ? static_cast<double>(format.duration) / AV_TIME_BASE : 0;
}

}  // namespace

void Extent::add(const AVPacket& packet, const AVFormatContext& format, const AVStream& video) {
    const auto stamp = static_cast<double>(std::max(packet.pts, packet.dts));
    const double end = (stamp + static_cast<double>(packet.duration)) *
                       av_q2d(format.streams[packet.stream_index]->time_base);
    any_end_ = std::max(any_end_, end);
    if (packet.stream_index == video.index && end > video_end_) {
        longest_frame_ = std::max(longest_frame_, video_end_ > 0 ? end - video_end_ : 0);
        video_end_ = end;
    }
    last_place_ = std::max(last_place_, packet.pos);
    last_is_partial_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
}

std::optional<std::string> Extent::shortfall(const AVFormatContext& format, const AVStream& video) const {
    // An AVI counts its frames. Other containers state the length of their longest stream, and less exactly.
    const bool avi = format.iformat->name == std::string_view("avi");
    const double reached = avi ? video_end_ : any_end_;
    const double slack = std::max(avi ? 1e-3 : 0.5, 1.5 * longest_frame_);
    if (const double stated = stated_seconds(format, video, avi); reached > 0 && reached + slack < stated)
        return fmt::format("the video is cut short: it ends after {:.2f} of {:.2f} s", reached, stated);
    // A transport stream states no length, but is made of blocks of one size.
    std::int64_t block = 0;
    const bool within_a_block = format.pb != nullptr && format.iformat->priv_class != nullptr &&
                                av_opt_get_int(format.priv_data, "ts_packetsize", 0, &block) >= 0 &&
                                block > 0 && format.pb->pos % block != 0 &&
                                (format.pb->pos - last_place_) % block != 0;
    if (last_is_partial_ || within_a_block) return "the video is cut short within a frame";
    return std::nullopt;
}

}  // namespace circledet::ffmpeg
