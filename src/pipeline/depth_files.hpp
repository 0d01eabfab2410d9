#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "circledet/pipeline.hpp"
#include "pipeline/depth_frames.hpp"

namespace circledet {

/// Pairs photos with depth images: by their path below the inputs or, failing that, by their name alone. A
/// depth image that two photos have the same right to goes to neither.
class DepthFiles {
public:
    /// Looks through the inputs first, so that the order of two such photos does not matter.
    DepthFiles(std::filesystem::path folder, const std::vector<std::string>& inputs);

    /// Whether a file is another's depth, as when depth and colour share a folder.
    [[nodiscard]] bool is_depth(const std::filesystem::path& file) const;

    /// Throws Error if the depth may be another photo's.
    PendingDepth take(const std::filesystem::path& photo);

    /// From the subfolder with the video's path, less its extension. Only a lone video may have the folder
    /// itself.
    [[nodiscard]] DepthFrames frames_of(const Video& video, const VideoOptions& options) const;

private:
    struct Claim {
        std::string photo;
        bool by_path = false;
    };

    /// Records the photo's claim, and returns the depth image.
    std::filesystem::path claim(const std::filesystem::path& photo);

    std::filesystem::path folder_;
    std::filesystem::path base_;
    bool lone_video_;
    /// For each depth image, up to two of the strongest claims.
    std::unordered_map<std::string, std::vector<Claim>> claims_;
};

/// Gives the findings their spheres. Throws Error, and leaves them as they are, if the depth is of no use.
void locate(ImageResult& result, const PendingDepth& depth, const DepthSource& source);

}  // namespace circledet
