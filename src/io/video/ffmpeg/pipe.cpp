#include "io/video/ffmpeg/pipe.hpp"

#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace circledet::ffmpeg {
namespace {

constexpr int buffer_bytes = 1 << 16;
constexpr int poll_milliseconds = 50;

}  // namespace

Pipe::Pipe(const std::string& path, AVIOInterruptCB interrupt)
    : interrupt_(interrupt),
      bytes_(own(avio_alloc_context(static_cast<std::uint8_t*>(av_malloc(buffer_bytes)), buffer_bytes, 0,
                                    this, read, nullptr, nullptr))),
      descriptor_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor_ < 0) check(AVERROR(errno), "the pipe cannot be opened");
}

Pipe::~Pipe() {
    close(descriptor_);
}

int Pipe::read(void* self, std::uint8_t* buffer, int size) {
    const Pipe& pipe = *static_cast<Pipe*>(self);
    while (pipe.interrupt_.callback(pipe.interrupt_.opaque) == 0) {
        // This also waits for a writer that has not come yet, where read() would report the end.
        pollfd wanted{.fd = pipe.descriptor_, .events = POLLIN};
        if (poll(&wanted, 1, poll_milliseconds) <= 0) continue;
        const ssize_t count = ::read(pipe.descriptor_, buffer, size);
        if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
        if (errno != EAGAIN && errno != EINTR) return AVERROR(errno);
    }
    return AVERROR_EXIT;
}

}  // namespace circledet::ffmpeg
