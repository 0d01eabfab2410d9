#pragma once

#include <cstdarg>
#include <functional>
#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "io/video/ffmpeg/extent.hpp"
#include "io/video/ffmpeg/handles.hpp"
#include "io/video/ffmpeg/pipe.hpp"
#include "io/video/ffmpeg_module.hpp"

namespace circledet::ffmpeg {

/// The coded pictures of a file, pipe, camera or stream, and the way in which they ended.
class Container {
public:
    Container(const VideoSource& source, std::function<bool()> stop);
    Container(const Container&) = delete;
    Container& operator=(const Container&) = delete;

    /// Returns false at the end, of whatever kind.
    bool read(AVPacket& packet);

    /// After the end: why it was no true one, or nothing.
    [[nodiscard]] std::optional<std::string> failure() const;
    /// Whether some of what was read so far was lost or garbled.
    [[nodiscard]] bool damaged() const { return damaged_; }
    [[nodiscard]] bool stopped() const { return stop_(); }

    [[nodiscard]] AVFormatContext& format() const { return *format_; }
    [[nodiscard]] AVStream& stream() const { return *stream_; }
    [[nodiscard]] double frames_per_second() const;
    [[nodiscard]] bool live() const { return live_; }
    /// Broadcast formats and bare streams may be cut and joined anywhere.
    [[nodiscard]] bool is_spliceable() const;

    /// Stands in for FFmpeg's log, which would print, and quotes addresses. It is also the only place where
    /// some formats tell that they passed over damage.
    static void hear(void* speaker, int level, const char* text, va_list values);

private:
    static int interrupt(void* self);
    void open(const std::string& location);
    [[nodiscard]] bool timed_out() const;

    VideoSource::Kind kind_;
    std::function<bool()> stop_;
    Stopwatch waiting_;
    std::optional<Pipe> pipe_;
    Handle<AVFormatContext> format_;
    AVStream* stream_ = nullptr;
    bool live_ = false;
    bool damaged_ = false;
    Extent extent_;
    int status_ = 0;
};

/// Whether a file starts as a video does.
bool recognises(const std::filesystem::path& file);

}  // namespace circledet::ffmpeg
