#include "io/video/ffmpeg/container.hpp"
#include "io/video/ffmpeg/reader.hpp"
#include "io/video/ffmpeg/writer.hpp"

extern "C" CIRCLEDET_API const circledet::FfmpegModule* circledet_ffmpeg() {
    using namespace circledet::ffmpeg;
    static constexpr circledet::FfmpegModule module{recognises, open_reader, create_writer};
    av_log_set_callback(Container::hear);
    return &module;
}
