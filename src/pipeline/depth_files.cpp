#include "pipeline/depth_files.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "circledet/calibration.hpp"
#include "io/image.hpp"
#include "pipeline/photo_walk.hpp"

namespace circledet {
namespace {

std::string identity_of(const fs::path& file) {
    return fs::absolute(file).lexically_normal().string();
}

}  // namespace

DepthFiles::DepthFiles(fs::path folder, const std::vector<std::string>& inputs)
    : folder_(std::move(folder)),
      base_(common_folder(inputs)),
      lone_video_(std::ranges::count_if(inputs, is_video) == 1) {
    std::error_code ignored;
    if (fs::is_regular_file(folder_, ignored) && !(lone_video_ && inputs.size() == 1))
        throw Error(folder_.string() + ": a file of depth goes with a single video; photos need a folder");
    PhotoWalk walk(inputs);
    while (const std::optional<PhotoWalk::Entry> entry = walk.next()) {
        if (entry->error.empty()) claim(entry->file);
    }
}

fs::path DepthFiles::claim(const fs::path& photo) {
    const fs::path nested = folder_ / path_below(photo, base_).replace_extension(".png");
    std::error_code ignored;
    const Claim own{identity_of(photo), fs::exists(nested, ignored)};
    fs::path file = own.by_path ? nested : folder_ / nested.filename();
    if (identity_of(file) == own.photo || !fs::exists(file, ignored)) return file;
    std::vector<Claim>& claims = claims_[identity_of(file)];
    std::erase_if(
        claims, [&](const Claim& each) { return each.photo == own.photo || (own.by_path && !each.by_path); });
    if (claims.empty() || (claims.size() == 1 && claims[0].by_path == own.by_path)) claims.push_back(own);
    return file;
}

bool DepthFiles::is_depth(const fs::path& file) const {
    return claims_.contains(identity_of(file));
}

PendingDepth DepthFiles::take(const fs::path& photo) {
    const fs::path file = claim(photo);
    PendingDepth depth{[file] { return read_depth(file); }, file};
    if (!is_depth(file)) return depth;
    for (const Claim& each : claims_.at(identity_of(file))) {
        if (each.photo == identity_of(photo)) continue;
        throw Error(
            fmt::format("{}: {} may be the depth of {}; give each photo a depth image of its own, under its "
                        "name and in folders like its own",
                        photo.string(), file.string(), each.photo));
    }
    return depth;
}

DepthFrames DepthFiles::frames_of(const Video& video, const VideoOptions& options) const {
    const fs::path own = folder_ / path_below(video.name, base_).replace_extension();
    std::error_code ignored;
    const bool has_own = fs::is_directory(own, ignored);
    if (!has_own && !lone_video_)
        throw Error(
            fmt::format("{}: among several videos, its depth must be in {}", video.name, own.string()));
    return open_depth_frames(has_own ? own : folder_, video, options);
}

void locate(ImageResult& result, const PendingDepth& depth, const DepthSource& source) {
    result.has_depth = true;
    // Any other turn shows in the size of the depth.
    if (const std::optional<ImageHeader> header =
            result.frame ? std::nullopt : std::optional(read_image_header(result.image));
        header && header->orientation != 1 && header->shown() == header->stored) {
        throw Error(result.image +
                    ": its EXIF orientation turns or mirrors it, so it may not line up with its depth; save "
                    "it without");
    }
    const cv::Mat pixels = depth.read();
    locate(result.findings, about(depth.name, [&] {
               return DepthImage(pixels, source.mm_per_unit, source.camera, {result.width, result.height});
           }));
}

}  // namespace circledet
