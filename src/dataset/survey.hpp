#pragma once

#include <filesystem>
#include <vector>

#include "dataset/formats/formats.hpp"

namespace circledet {

/// Whether `set` is an archive, or a file or folder in which read_dataset would recognise labels.
bool holds_labels(const std::filesystem::path& set);

/// Tells a set's format from `files.given`, and fills in `files.labels` and `files.unread`. Adds a problem
/// for each file that might hold labels and will not be read. Throws Error if there are none, or two formats.
const Format& survey(const std::filesystem::path& set, SetFiles& files, std::vector<Problem>& problems);

}  // namespace circledet
