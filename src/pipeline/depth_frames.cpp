#include "pipeline/depth_frames.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "circledet/calibration.hpp"

namespace circledet {
namespace {

PendingDepth failing(const fs::path& source, const std::string& message) {
    return {[message]() -> cv::Mat { throw Error(message); }, source};
}

PendingDepth missing(const fs::path& source, const Frame& frame) {
    return failing(source, fmt::format("{}: there is no depth for frame {}", source.string(), frame.index));
}

/// The last in its stem. It may have decimals, as a time does.
std::optional<long double> number_in(const fs::path& file) {
    const std::string stem = file.stem().string();
    const std::size_t last = stem.find_last_of("0123456789");
    if (last == std::string::npos) return std::nullopt;
    std::size_t first = stem.find_last_not_of("0123456789.", last) + 1;
    while (stem[first] == '.') ++first;
    long double number = 0;
    const char* end = stem.data() + last + 1;
    return std::from_chars(stem.data() + first, end, number).ptr == end ? std::optional(number)
                                                                        : std::nullopt;
}

std::map<long double, fs::path> numbered_images(const fs::path& folder) {
    std::map<long double, fs::path> images;
    for (const fs::path& file : list_folder(folder)) {
        const std::optional<long double> number =
            extension_of(file) == ".png" ? number_in(file) : std::nullopt;
        if (!number) continue;
        if (const auto [other, is_new] = images.try_emplace(*number, file); !is_new) {
            throw Error(
                fmt::format("{} and {} have the same number; give each video's depth a folder of its own",
                            other->second.string(), file.string()));
        }
    }
    if (images.empty())
        throw Error(folder.string() + ": there are no numbered PNG files here, for a video's depth");
    return images;
}

DepthFrames from_folder(const fs::path& folder, const Video& colour) {
    const std::map<long double, fs::path> images = numbered_images(folder);
    const long double first = images.begin()->first;
    // The length that a video states may be a little out.
    const bool by_number =
        (first == 0 || first == 1) &&
        std::ranges::all_of(images, [](const auto& each) { return each.first == std::floor(each.first); }) &&
        (colour.frames == 0 || images.rbegin()->first - first <= colour.frames + 1);
    if (!by_number && std::ssize(images) != colour.frames) {
        throw Error(
            fmt::format("{}: its {} cannot be paired with the {} of {}; number them by frame, from 0 or 1",
                        folder.string(), counted(images.size(), "depth image"),
                        counted(colour.frames, "frame"), colour.name));
    }
    std::map<long long, fs::path> by_frame;
    for (const auto& [number, file] : images)
        by_frame.emplace(by_number ? std::llround(number - first) : std::ssize(by_frame), file);
    return [folder, by_frame = std::move(by_frame)](const Frame& frame) {
        const auto found = by_frame.find(frame.index);
        if (found == by_frame.end()) return missing(folder, frame);
        return PendingDepth{[file = found->second] { return read_depth(file); }, found->second};
    };
}

DepthFrames from_video(const fs::path& file, const Video& colour, VideoOptions options) {
    options.depth = true;
    const Video video = open_video(file.string(), options);
    const double slack = 0.5 / std::max(video.frames_per_second, colour.frames_per_second);
    return [file, slack, next = video.next, ahead = video.next()](const Frame& frame) mutable {
        try {
            while (ahead && ahead->time < frame.time - slack) {
                ahead.reset();
                ahead = next();
            }
        } catch (const Error& error) {
            return failing(file, error.what());
        }
        if (!ahead || ahead->time > frame.time + slack) return missing(file, frame);
        return PendingDepth{[image = ahead->image] { return image; },
                            fmt::format("{}, frame {}", file.string(), ahead->index)};
    };
}

}  // namespace

DepthFrames open_depth_frames(const fs::path& source, const Video& colour, const VideoOptions& options) {
    if (colour.live) throw Error(colour.name + ": stored depth cannot be paired with a live source");
    std::error_code ignored;
    return fs::is_directory(source, ignored) ? from_folder(source, colour)
                                             : from_video(source, colour, options);
}

}  // namespace circledet
