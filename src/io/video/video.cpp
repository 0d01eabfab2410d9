#include "circledet/video.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include <dlfcn.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"
#include "io/video/ffmpeg_module.hpp"

namespace circledet {
namespace {

using Kind = VideoSource::Kind;

constexpr std::string_view address_mark = "://";

const FfmpegModule& ffmpeg() {
    static const FfmpegModule module = [] {
        void* library = dlopen(CIRCLEDET_FFMPEG_MODULE, RTLD_LAZY);
        void* entry = library != nullptr ? dlsym(library, "circledet_ffmpeg") : nullptr;
        if (entry == nullptr) throw Error(fmt::format("the code for video cannot be loaded: {}", dlerror()));
        return *reinterpret_cast<const FfmpegModule* (*)()>(entry)();
    }();
    return module;
}

VideoSource source_of(const std::string& input) {
    constexpr std::string_view camera = "camera:";
    std::error_code ignored;
    if (input.find(address_mark) != std::string::npos) return {Kind::network, input, without_password(input)};
    if (input.starts_with(camera)) return {Kind::camera, "/dev/video" + input.substr(camera.size()), input};
    if (fs::is_character_file(input, ignored)) return {Kind::camera, input, input};
    return {fs::is_fifo(input, ignored) ? Kind::pipe : Kind::file, input, input};
}

/// Cameras take secrets under any name, so of the pairs name=value only those like channel=2 keep a value.
std::string without_values(const std::string& text) {
    if (text.find('=') == std::string::npos) return text;
    std::vector<std::string> pairs;
    for (const std::string& pair : words_of(text, "&")) {
        const std::size_t equals = pair.find('=');
        if (equals == std::string::npos) continue;
        const bool plain = pair.size() - equals <= 3 &&
                           pair.find_first_not_of("0123456789", equals + 1) == std::string::npos;
        pairs.push_back(plain ? pair : pair.substr(0, equals) + "=xxx");
    }
    return fmt::format("{}", fmt::join(pairs, "&"));
}

}  // namespace

std::string without_password(const std::string& input) {
    const std::size_t mark = input.find(address_mark);
    if (mark == std::string::npos) return input;
    const std::string scheme = input.substr(0, mark + address_mark.size());
    std::string rest = input.substr(scheme.size());
    // People type passwords unescaped, so all before the last @ may be one.
    if (const std::size_t at = rest.rfind('@'); at != std::string::npos) {
        const bool may_be_in_a_value = rest.find('=', rest.find_first_of("/?")) < at;
        rest = may_be_in_a_value ? "xxx" : rest.substr(at + 1);
    }
    const std::size_t path = std::min(rest.find_first_of("/?"), rest.size());
    return scheme + rest.substr(0, path) + without_values(rest.substr(path));
}

bool is_video(const std::string& input) {
    std::error_code ignored;
    if (source_of(input).kind != Kind::file) return true;
    if (is_video_name(input)) return !fs::is_directory(input, ignored);
    return !is_photo_name(input) && fs::is_regular_file(input, ignored) && !starts_as_photo(input) &&
           ffmpeg().recognises(input);
}

Video open_video(const std::string& input, const VideoOptions& options) {
    const auto dropped = std::make_shared<std::atomic<bool>>(false);
    const auto stop = [dropped, asked = options.stop] { return *dropped || (asked && asked()); };
    Video video =
        ffmpeg().open(source_of(input), {.stop = stop, .threads = options.threads, .depth = options.depth});
    if (!video.live) return video;
    // The reading thread may be waiting on a silent source, and must be called off before it is joined.
    const std::shared_ptr<FrameSource> newest(new FrameSource(newest_frames(std::move(video.next))),
                                              [dropped](const FrameSource* source) {
                                                  *dropped = true;
                                                  delete source;
                                              });
    video.next = [newest] { return (*newest)(); };
    return video;
}

std::unique_ptr<VideoWriter> create_video(const fs::path& file, double frames_per_second, int threads) {
    return ffmpeg().create(file, frames_per_second, threads);
}

}  // namespace circledet
