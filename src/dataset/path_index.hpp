#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace circledet {

/// Keys for the ends of a folder's path, the shortest first: for a/b/c those of c, b/c and a/b/c. Letter case
/// does not count.
std::vector<std::size_t> folder_endings(const std::filesystem::path& folder);

/// How many parts two paths begin with in common.
int shared_parts(const std::filesystem::path& a, const std::filesystem::path& b);

/// Picks among files of one name by the folders that they are in.
class PathIndex {
public:
    explicit PathIndex(const std::vector<std::filesystem::path>& files);

    /// The indices of the files that have the stem of `name`, in any letter case, and end in the most of its
    /// folders. Of those, the ones with its extension, if any.
    [[nodiscard]] std::vector<std::size_t> find(const std::filesystem::path& name) const;

    struct Match {
        std::vector<std::size_t>
            files;        ///< Several if they fit equally well, though perhaps not all that do.
        int folders = 0;  ///< How many of the name's folders they end in.
    };

    /// Of those that `find` gives and `accept` allows, the ones that share the most folders with the absolute
    /// path `near`. A file outranks its namesakes in the folders below it. The time does not grow with the
    /// namesakes.
    [[nodiscard]] Match nearest(const std::filesystem::path& name, const std::filesystem::path& near,
                                const std::function<bool(std::size_t)>& accept) const;

private:
    struct Entry {
        std::size_t file;
        std::size_t base;  ///< The length of the path before the ending that it is filed under.
    };
    using Bucket = std::vector<Entry>;

    [[nodiscard]] std::pair<const Bucket*, int> bucket_of(const std::filesystem::path& name) const;
    [[nodiscard]] std::string_view base_of(const Entry& entry) const;
    void keep_best_named(std::vector<std::size_t>& files, const std::filesystem::path& name) const;

    /// Each file is filed under its name, then under its folder and name, and so on, with and without its
    /// extension. A bucket is sorted by base.
    std::unordered_map<std::size_t, Bucket> by_ending_;
    std::vector<std::string> paths_;
};

}  // namespace circledet
