#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "dataset/formats/raw_set.hpp"

namespace circledet {

/// Picks among files of one name by the folders that they are in.
class PathIndex {
public:
    explicit PathIndex(const std::vector<std::filesystem::path>& files);

    /// The indices of the files that have the stem of `name`, in any letter case, and end in the most of its
    /// folders. Of those, the ones with its extension, if any.
    [[nodiscard]] std::vector<std::size_t> find(const std::filesystem::path& name) const;

private:
    /// Each file is filed under its stem, then under its folder and stem, and so on.
    std::unordered_map<std::string, std::vector<std::size_t>> by_ending_;
    std::vector<std::filesystem::path> names_;
};

/// Finds the photo that a label file means. Paths in label files are often stale or from another machine.
class PhotoFinder {
public:
    /// `photos` are all that were seen in the set, or in the folder that the user named.
    explicit PhotoFinder(std::vector<std::filesystem::path> photos);

    /// One path if the photo is found, none if it is missing, and several if they fit equally well.
    [[nodiscard]] std::vector<std::filesystem::path> find(const RawPhoto& photo) const;

    [[nodiscard]] const std::vector<std::filesystem::path>& photos() const { return photos_; }

private:
    [[nodiscard]] std::vector<std::filesystem::path> search(const std::filesystem::path& name,
                                                            const RawPhoto& photo) const;

    std::vector<std::filesystem::path> photos_;
    PathIndex index_;
    std::set<std::string> split_folders_;
};

}  // namespace circledet
