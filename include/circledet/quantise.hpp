#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

namespace circledet {

/// How one of the two models did.
struct QuantisedFigures {
    double ap50 = 0;
    double f1 = 0;  ///< At the model's threshold.
    double milliseconds_per_image = 0;
};

struct QuantiseSummary {
    int calibration_photos = 0;
    int scored_photos = 0;
    std::string scored_against;  ///< In words: labels or, without any, the fp32 model's own detections.
    QuantisedFigures before;
    QuantisedFigures after;
    bool written = true;  ///< False if add_ranges() found that int8 costs too much.
};

/// The photos below a folder that holds no labels. For any other path, nothing.
CIRCLEDET_API std::optional<Dataset> read_plain_photos(const std::filesystem::path& folder);

/// Writes an int8 copy of a model, as standard ONNX with QuantizeLinear and DequantizeLinear nodes.
/// Calibrates on up to 64 photos that are in neither the val nor the test split, and compares both models on
/// the val split if there is one. The photos need no labels.
CIRCLEDET_API QuantiseSummary quantise(const std::filesystem::path& model, const Dataset& photos,
                                       const std::filesystem::path& out, const LoadOptions& options = {});

/// Writes a copy of a float model with the ranges that the native engine needs, unless they cost 0.5 AP50 or
/// more. The copy keeps the float weights, so `out` may be `model`. It takes photos as quantise() does,
/// and its figures are means over five sizes around the model's own.
CIRCLEDET_API QuantiseSummary add_ranges(const std::filesystem::path& model, const Dataset& photos,
                                         const std::filesystem::path& out, const LoadOptions& options = {});

}  // namespace circledet
