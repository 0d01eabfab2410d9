#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace circledet {

/// The endings of the pictures that the pipeline writes, before their extension.
inline constexpr std::string_view overlay_suffix = ".overlay";
inline constexpr std::string_view heatmap_suffix = ".heatmap";

/// Whoever lists a folder's photos passes over these, so the output folder may be inside the input.
inline bool is_our_picture(const std::filesystem::path& path) {
    const std::string mark = path.stem().extension().string();
    return (mark == overlay_suffix || mark == heatmap_suffix) &&
           (path.extension() == ".jpg" || path.extension() == ".mp4");
}

}  // namespace circledet
