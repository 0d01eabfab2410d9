#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

/// Where a network runs. CUDA needs the CUDA build of ONNX Runtime (to detect) or LibTorch (to train).
enum class Device : std::uint8_t { cpu, cuda };

/// What runs a network: circledet's own int8 kernels, which need a calibrated model, or ONNX Runtime.
enum class Engine : std::uint8_t { native, onnxruntime };

/// The order of a colour image's channels. OpenCV gives BGR; ROS cameras mostly send RGB.
enum class ChannelOrder : std::uint8_t { bgr, rgb };

/// How a model is run.
struct LoadOptions {
    int threads = 0;  ///< The most threads that one call uses; 0 for one a core.
    Device device = Device::cpu;
    std::optional<Engine> engine;  ///< By default the native one, if it can run the model.
};

/// How one image is searched.
struct DetectOptions {
    std::optional<double> threshold;  ///< The lowest score to return; by default the model's own.
    /// The longer side at which the network sees the image, in a single pass, from 32 to 4096. By default the
    /// shipped model chooses its scales, and others keep their own size. With `tile`, the side of a tile.
    std::optional<int> size;
    bool tile = false;      ///< Search at full resolution, in overlapping tiles.
    double min_radius = 0;  ///< Smaller objects, such as those in the next row, are left out.
    ChannelOrder channel_order = ChannelOrder::bgr;
    /// Whether to measure ripeness. By default it is measured for the classes that ripen: see
    /// Detector::ripens.
    std::optional<bool> ripeness;
    StageCuts stage_cuts;
};

/// The time that each stage of one call took, in milliseconds.
struct StageTimes {
    double resize = 0;
    double network = 0;
    double decode = 0;
    double ripeness = 0;
};

/// A trained model, ready to run. It is immutable: copies are cheap, and threads may share one.
class CIRCLEDET_API Detector {
public:
    /// Opens a model written by circledet. Throws Error for any other file.
    static Detector load(const std::filesystem::path& model, const LoadOptions& options = {});

    /// Finds the objects in an 8-bit image of 1, 3 or 4 channels: one result for each, best first, in the
    /// image's own pixels. Adds to `times`, if given.
    [[nodiscard]] std::vector<Detection> detect(const cv::Mat& image, const DetectOptions& options = {},
                                                StageTimes* times = nullptr) const;

    /// The score of the likeliest class at each place, from 0 to 1: a CV_32F map that spans the image at
    /// a lower resolution. `options.tile` does not apply.
    [[nodiscard]] cv::Mat heatmap(const cv::Mat& image, const DetectOptions& options = {}) const;

    /// The names that Detection::class_id indexes.
    [[nodiscard]] const std::vector<std::string>& classes() const;
    /// Whether, with these options, any of its detections get a ripeness. By default those of a class that is
    /// named "tomato" or "tomatoes" do, in any letter case.
    [[nodiscard]] bool ripens(const DetectOptions& options = {}) const;
    /// The score with the best F1 on the model's validation photos.
    [[nodiscard]] double threshold() const;
    /// The longer side at which the network sees an image in a single pass by default.
    [[nodiscard]] int working_size() const;
    /// A hash of each photo file that trained it, by which evaluate() leaves those out.
    [[nodiscard]] const std::vector<std::string>& trained_on() const;
    /// The engine that runs it.
    [[nodiscard]] Engine engine() const;
    /// Whether, with these options, an image is searched at the scales that it needs. That costs up to about
    /// sixteen passes of 512 × 512; see SteadySize for a camera.
    [[nodiscard]] bool chooses_scales(const DetectOptions& options = {}) const;
    /// The longer side to which an image of this size may be reduced, as by a JPEG decoder, with no loss to
    /// detect(). It is at most the image's own.
    [[nodiscard]] int resolution_for(cv::Size image, const DetectOptions& options = {}) const;

private:
    class Loaded;
    explicit Detector(std::shared_ptr<const Loaded> loaded);
    std::shared_ptr<const Loaded> loaded_;
};

/// The tomato model that is installed with the library.
CIRCLEDET_API std::filesystem::path shipped_model();

}  // namespace circledet
