#pragma once

#include <cstdint>
#include <string>

#include "io/video/ffmpeg/handles.hpp"

namespace circledet::ffmpeg {

/// The bytes of a named pipe. FFmpeg's own reader of files blocks in open() and read(), beyond recall.
class Pipe {
public:
    Pipe(const std::string& path, AVIOInterruptCB interrupt);
    ~Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    [[nodiscard]] AVIOContext* bytes() const { return bytes_.get(); }

private:
    static int read(void* self, std::uint8_t* buffer, int size);

    AVIOInterruptCB interrupt_;
    Handle<AVIOContext> bytes_;
    int descriptor_;
};

}  // namespace circledet::ffmpeg
