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
    : folder_(std::move(folder)), base_(common_folder(inputs)) {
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

fs::path DepthFiles::take(const fs::path& photo) {
    fs::path file = claim(photo);
    if (!is_depth(file)) return file;
    for (const Claim& each : claims_.at(identity_of(file))) {
        if (each.photo == identity_of(photo)) continue;
        throw Error(
            fmt::format("{}: {} may be the depth of {}; give each photo a depth image of its own, under its "
                        "name and in folders like its own",
                        photo.string(), file.string(), each.photo));
    }
    return file;
}

void locate(ImageResult& result, const fs::path& depth_file, const DepthSource& source) {
    // Any other turn shows in the size of the depth.
    if (const ImageHeader header = read_image_header(result.image);
        header.orientation != 1 && header.shown() == header.stored) {
        throw Error(result.image +
                    ": its EXIF orientation turns or mirrors it, so it may not line up with its depth; save "
                    "it without");
    }
    const cv::Mat pixels = read_depth(depth_file);
    const DepthImage depth = about(depth_file, [&] {
        return DepthImage(pixels, source.mm_per_unit, source.camera, {result.width, result.height});
    });
    result.has_depth = true;
    locate(result.findings, depth);
}

}  // namespace circledet
