#pragma once

#include <cstdint>
#include <string>

#include "circledet/video.hpp"
#include "io/video/video_writer.hpp"

namespace circledet {

struct VideoSource {
    enum class Kind : std::uint8_t { file, pipe, camera, network };

    Kind kind = Kind::file;
    std::string location;  ///< A path or an address, which may hold a password.
    std::string name;      ///< For messages.
};

/// The calls of the module that links FFmpeg, which its one symbol, circledet_ffmpeg, returns.
struct FfmpegModule {
    /// Whether a file starts as a video does.
    bool (*recognises)(const std::filesystem::path& file);
    /// Gives every frame, also of a live source.
    Video (*open)(const VideoSource& source, const VideoOptions& options);
    std::unique_ptr<VideoWriter> (*create)(const std::filesystem::path& file, double frames_per_second,
                                           int threads);
};

}  // namespace circledet
