#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/picture_names.hpp"

namespace circledet {

/// Gives the photos that inputs name, one at a time. A folder gives its own photos and then its subfolders',
/// each in the order in which people number them. A photo comes once, unless `next_path` itself names it
/// again.
class PhotoWalk {
public:
    struct Entry {
        std::filesystem::path file;
        std::string error;  ///< Set for a folder that cannot be listed, or an input that holds no photo.
    };
    using PathSource = std::function<std::optional<std::string>()>;

    /// The input "-" stands for the paths of `next_path`, if it is given.
    explicit PhotoWalk(const std::vector<std::string>& inputs, PathSource next_path = {});

    std::optional<Entry> next();

    /// Those that were found in folders so far, and passed over.
    [[nodiscard]] const std::vector<std::string>& videos() const { return videos_; }

private:
    struct Pending {
        std::string path;
        bool folder = false;
        /// For what was found in a folder, that folder's identity; 0 for what the user named.
        std::size_t parent = 0;
    };

    std::optional<Entry> visit_named(const std::string& path, bool streamed);
    std::optional<Entry> visit_photo(const Pending& photo, bool streamed);
    std::optional<Entry> visit_folder(const std::string& path);

    PathSource next_path_;
    std::vector<Pending> pending_;  ///< The next is last.
    /// The identity of each file and folder that came up, by any path, and whether it came from `next_path`.
    std::unordered_map<std::size_t, bool> seen_;
    std::vector<std::string> videos_;
};

/// Without "." and "..", but with its links.
std::filesystem::path plain_absolute(const std::filesystem::path& path);

/// The deepest folder that holds all the inputs. Output files repeat the paths below it.
std::filesystem::path common_folder(const std::vector<std::string>& inputs);

inline constexpr std::string_view outside_base = "_root";

/// `file`'s path below `base`, or its whole path below `outside_base` if it lies elsewhere. Never leads
/// upwards.
std::filesystem::path path_below(const std::filesystem::path& file, const std::filesystem::path& base);

/// The same for a folder. It is empty for the base itself.
inline std::filesystem::path folder_below(const std::filesystem::path& folder,
                                          const std::filesystem::path& base) {
    return path_below(folder / "x", base).parent_path();
}

}  // namespace circledet
