#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/video/ffmpeg/handles.hpp"

namespace circledet::ffmpeg {

/// How far the packets of a container reach, against how far they should.
class Extent {
public:
    void add(const AVPacket& packet, const AVFormatContext& format, const AVStream& video);

    /// At the end: how the container shows that it was cut short, if it does.
    [[nodiscard]] std::optional<std::string> shortfall(const AVFormatContext& format,
                                                       const AVStream& video) const;

private:
    double any_end_ = 0;  ///< In seconds, as are the next two.
    double video_end_ = 0;
    double longest_frame_ = 0;
    std::int64_t last_place_ = 0;  ///< In bytes.
    bool last_is_partial_ = false;
};

}  // namespace circledet::ffmpeg
