#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace circledet {

inline constexpr int model_format_version = 2;
inline constexpr const char* model_info_key = "circledet.model";
inline constexpr const char* input_name = "image";

/// Networks compute (pixel - pad_value) / pixel_scale first, so padding is zero to them.
inline constexpr int pad_value = 114;
inline constexpr float pixel_scale = 58;

inline constexpr int min_working_size = 32;
inline constexpr int max_working_size = 4096;

/// Which head reads the outputs. make_head() turns this into one.
struct Encoding {
    std::string kind = "dense";
    int stride = 4;    ///< Input pixels along one cell of the finest output maps.
    bool box = false;  ///< It gives boxes, not radii.

    bool operator==(const Encoding&) const = default;
};

inline constexpr std::size_t colour_feature_count = 15;
/// For each class, a weight for each of colour_features(), and then a bias.
using ColourWeights = std::vector<std::array<double, colour_feature_count + 1>>;

/// All that detection needs to know about a model beyond its graph. A field that a model file lacks keeps the
/// default given here.
struct ModelInfo {
    std::vector<std::string> classes;
    Encoding encoding;
    int size_multiple = 32;  ///< The input's sides are padded to a multiple of this.
    int working_size = 512;
    /// It was trained on all framings, so an image is searched at the sizes that it needs.
    bool multi_scale = false;
    double threshold = 0.3;
    double suppression_iou = 0.5;  ///< Of circles. A head with anchors has a rule of its own.
    ColourWeights colour_weights;  ///< Empty if the network alone names the class.
    /// The size that SSD's anchors are shares of: the working size of its first training, unless the config
    /// gave another. Until the model is stored, 0 stands for working_size.
    int first_size = 0;

    [[nodiscard]] int anchor_size() const { return first_size > 0 ? first_size : working_size; }
    [[nodiscard]] int class_count() const { return static_cast<int>(classes.size()); }
};

std::string to_metadata(const ModelInfo& info);

/// Throws Error for text that is damaged or from a later release.
ModelInfo parse_model_info(const std::string& metadata);

}  // namespace circledet
