#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/dataset.hpp"

namespace circledet {

/// Photos and their labels at the working size, ready to crop from. Each photo is decoded once. Those that
/// fit a fixed budget stay in memory, and the rest go into a nameless file as small JPEGs, so memory does not
/// grow with the set.
class PhotoStore {
public:
    /// Photos that cannot be decoded are left out. `spill_folder` holds the file.
    PhotoStore(const std::vector<Photo>& photos, int working_size, std::size_t memory_budget,
               const std::filesystem::path& spill_folder);

    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    /// With its size and labels scaled to the stored image.
    [[nodiscard]] const Photo& photo(std::size_t i) const { return entries_[i].photo; }
    /// BGR. Safe to call from several threads.
    [[nodiscard]] cv::Mat image(std::size_t i) const;
    /// The indices of those on which people labelled something.
    [[nodiscard]] std::vector<std::size_t> labelled_by_people() const;
    /// The content hash of each photo's file.
    [[nodiscard]] std::vector<std::string> hashes() const;
    /// A message for each photo that was left out.
    [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }

private:
    struct Entry {
        Photo photo;
        std::string hash;
        cv::Mat image;  ///< Empty if it is in the file.
        std::int64_t offset = 0;
        std::size_t length = 0;
    };

    std::vector<Entry> entries_;
    std::vector<std::string> failures_;
    std::shared_ptr<std::FILE> spill_;
};

}  // namespace circledet
