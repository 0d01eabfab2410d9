#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

namespace circledet {

/// A teacher's labels, by the content hash of each photo's file. A doubtful object is a crowd, so that it is
/// taught neither as an object nor as background. One of no known class is marked `any_class`.
using ModelLabels = std::map<std::string, std::vector<Label>>;

/// Searches each photo at several sizes, and labels what they agree on. The labels' classes index `classes`.
/// Photos that cannot be decoded get none.
ModelLabels label_photos(const Detector& teacher, const std::vector<Photo>& photos,
                         const std::vector<std::string>& classes);

/// The objects that the teacher was sure of.
struct Finds {
    std::size_t objects = 0;
    std::size_t photos = 0;  ///< With at least one.
};
Finds count_finds(const ModelLabels& labels);

void write_model_labels(const ModelLabels& labels, const std::filesystem::path& file);
ModelLabels read_model_labels(const std::filesystem::path& file);

}  // namespace circledet
