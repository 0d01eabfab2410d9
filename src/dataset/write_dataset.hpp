#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "circledet/dataset_tools.hpp"
#include "dataset/formats/formats.hpp"

namespace circledet {

/// Throws Error unless `folder` is new or empty.
void require_empty_folder(const std::filesystem::path& folder);

/// Hands out file stems that are all different, also where letter case does not count. Only the last part
/// of a name is used, so no path in a label file can lead out of the folder.
class UniqueStems {
public:
    /// Stems need only differ within one `folder`.
    std::string take(const std::filesystem::path& name, const std::filesystem::path& folder = {});

private:
    std::map<std::string, int> taken_;
};

/// Lays out a new set in a folder.
class SetWriter {
public:
    /// Throws Error for an unknown format, or a folder that is not empty.
    SetWriter(const std::string& format, std::filesystem::path folder, std::vector<std::string> classes);

    /// Adds a photo under the last part of its name, in `subfolder` of its split's place, and returns where
    /// the caller must put its image.
    std::filesystem::path add(Photo photo, const std::filesystem::path& subfolder = {});

    /// Writes the labels, and returns remarks on what the format cannot hold.
    std::vector<std::string> finish() const;

private:
    const Format* format_ = nullptr;
    std::filesystem::path folder_;
    Dataset dataset_;
    UniqueStems stems_;
    std::size_t renamed_ = 0;
    std::size_t dropped_crowds_ = 0;
};

}  // namespace circledet
