#pragma once

#include <string>
#include <vector>

namespace circledet {

inline constexpr int model_format_version = 1;
inline constexpr const char* model_info_key = "circledet.model";
inline constexpr const char* trained_on_key = "circledet.trained_on";
inline constexpr const char* input_name = "image";
inline constexpr const char* output_name = "maps";

/// Networks compute (pixel - pad_value) / pixel_scale first, so padding is zero to them.
inline constexpr int pad_value = 114;
inline constexpr float pixel_scale = 58;

inline constexpr int min_working_size = 32;
inline constexpr int max_working_size = 4096;

/// What the output maps mean: a heatmap logit for each class, two offset maps, then the size maps.
struct Encoding {
    int stride = 4;
    /// Relative: the offset is from the cell's centre in radii, and sizes are logarithms of cells.
    /// Otherwise, as in the paper, the offset is from the cell's corner and everything is in cells.
    bool relative = true;
    /// The size maps hold a box's width and height, not a radius.
    bool box = false;

    /// The paper's radius head has a map for each class (TomatoDet, Eq. 5).
    [[nodiscard]] int size_channels(int classes) const {
        if (box) return 2;
        return relative ? 1 : classes;
    }
    [[nodiscard]] int channels(int classes) const { return classes + 2 + size_channels(classes); }
};

/// All that detection needs to know about a model beyond its graph.
struct ModelInfo {
    std::vector<std::string> classes;
    Encoding encoding;
    int size_multiple = 32;  ///< The input's sides are padded to a multiple of this.
    int working_size = 512;
    double threshold = 0.3;
    double suppression_iou = 0.5;

    [[nodiscard]] int class_count() const { return static_cast<int>(classes.size()); }
};

std::string to_metadata(const ModelInfo& info);

/// Throws Error for text that is damaged or from a later release.
ModelInfo parse_model_info(const std::string& metadata);

}  // namespace circledet
