#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

namespace circledet {

/// The endings of the pictures that the pipeline writes. A walk passes over these, so the output folder may
/// be inside the input.
inline constexpr std::string_view overlay_suffix = ".overlay.jpg";
inline constexpr std::string_view heatmap_suffix = ".heatmap.jpg";

/// Gives the photos that inputs name, in order, one at a time, and each once.
class PhotoWalk {
public:
    struct Entry {
        std::filesystem::path file;
        std::string error;  ///< Set for a folder that cannot be listed, or holds no photo.
    };

    explicit PhotoWalk(const std::vector<std::string>& inputs);

    std::optional<Entry> next();

private:
    /// Whether this file or folder has not come up before, by any path.
    bool is_new(const std::filesystem::path& path);
    std::optional<Entry> visit(const std::string& path, bool named);

    struct Pending {
        std::string path;
        bool named;  ///< By the user, not found in a folder.
    };
    std::vector<Pending> pending_;  ///< The next is last.
    std::unordered_set<std::size_t> seen_;
};

/// The deepest folder that holds all the inputs. Output files repeat the paths below it.
std::filesystem::path common_folder(const std::vector<std::string>& inputs);

/// `file`'s path below `base`, or its whole path if it lies elsewhere. Never leads upwards.
std::filesystem::path path_below(const std::filesystem::path& file, const std::filesystem::path& base);

}  // namespace circledet
