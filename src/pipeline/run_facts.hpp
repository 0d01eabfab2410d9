#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "circledet/pipeline.hpp"

namespace circledet {

/// What decides the columns of a run's files.
struct RunFacts {
    const PipelineOptions* options = nullptr;
    std::vector<std::string> classes;
    std::filesystem::path base;  ///< See common_folder().
    double threshold = 0;
    bool ripens = false;
    bool has_video = false;

    [[nodiscard]] bool has_millimetres() const {
        return options->depth || options->marker_mm || options->mm_per_pixel;
    }
};

/// The name of a photo's folder in the tables.
inline std::string folder_of(const std::filesystem::path& image) {
    return image.has_parent_path() ? image.parent_path().string() : ".";
}

inline bool is_cut_by_frame(const Circle& circle, const ImageResult& image) {
    const Box box = bounding_square(circle);
    return box.x0 < 0 || box.y0 < 0 || box.x1 > image.width || box.y1 > image.height;
}

}  // namespace circledet
