#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "circledet/detector.hpp"
#include "circledet/finding.hpp"

namespace circledet {

/// What was found in one photo or frame.
struct ImageResult {
    std::string image;  ///< The path, as it was given or found below what was given.
    int width = 0;
    int height = 0;
    std::optional<long long> frame;  ///< In a video, from 0.
    double time = 0;                 ///< In a video, in seconds.
    bool has_depth = false;
    std::vector<Finding> findings;
    /// When tracking: the distinct fruit so far in this video or sequence of photos, for every class.
    std::optional<std::map<std::string, int>> counts;
    std::vector<std::string> classes;  ///< The model's, which Detection::class_scores follows.
    /// When tracking fruit that ripens: `counts` again, for every stage.
    std::optional<std::map<RipenessStage, int>> stage_counts;
    std::string
        taken;  ///< A photo's time from EXIF, as "2027-05-04 13:22:10" by the camera's clock; or empty.
    bool has_scale = false;     ///< A marker or a fixed scale was to give Finding::diameter_mm.
    bool lacks_marker = false;  ///< The marker was sought, and not found.
};

struct DepthSource {
    /// Holds a 16-bit PNG with the stem of each photo. A video's are numbered by frame, here or in a
    /// subfolder with its stem. For a single video it may instead be a video of 16-bit grey.
    std::filesystem::path folder;
    Intrinsics camera;
    double mm_per_unit = 1;
    std::optional<double> max_depth_mm;  ///< Fruit beyond this is left out; fruit of unknown depth stays.
};

struct PipelineOptions {
    LoadOptions load;  ///< Its thread limit is for the whole pipeline.
    DetectOptions detect;
    /// Follow and count the fruit. Each video is a sequence, and so is each unbroken run of photos from one
    /// folder.
    bool track = false;
    std::optional<DepthSource> depth;

    std::filesystem::path
        out;  ///< If set, gets the tables, review.html and the pictures. It takes one run at a time.
    bool overlays = true;
    bool heatmaps = false;

    // These are called in input order, one at a time, from any of the pipeline's threads.
    /// Returning false ends the run, with its files complete.
    std::function<bool(const ImageResult&)> on_result;
    /// An input failed, and the run goes on.
    std::function<void(const std::string& message)> on_error;
    /// `total` is 0 if it is not known.
    std::function<void(std::size_t done, std::size_t total)> on_progress;

    /// The input "-" stands for the photos and folders that this gives, until it gives nothing. It may block.
    std::function<std::optional<std::string>()> next_path;
    /// Polled from any thread, also while a video's source is silent. Once it is true it must stay so, and
    /// the run ends as when `on_result` returns false.
    std::function<bool()> stop;

    // Sizes without depth. Give at most one of these and `depth`.
    std::optional<double> marker_mm;     ///< The size of a marker to find in each image: see MarkerPlane.
    std::optional<double> mm_per_pixel;  ///< Of a fixed rig, at the fruit's centres.
};

struct PipelineSummary {
    std::size_t images = 0;
    std::size_t failures = 0;
    std::map<std::string, int> counts;  ///< By class: of detections or, when tracking, of distinct fruit.
    bool stopped = false;  ///< It was asked to end before its inputs did. A live source has no other end.
    std::vector<std::string> notes;             ///< What a user of the results needs to know.
    std::map<RipenessStage, int> stage_counts;  ///< As `counts`, if the model's objects ripen.
};

/// Runs a model over photos, folders of photos, videos and cameras (see open_video). Reading, detecting and
/// writing overlap, in bounded memory. A run that fails or is stopped replaces no table that covers more
/// images.
CIRCLEDET_API PipelineSummary detect_all(const std::filesystem::path& model,
                                         const std::vector<std::string>& inputs,
                                         const PipelineOptions& options);

/// The same with a model that is loaded already. Files are searched `options.load.threads` at a time, so for
/// those it is fastest if it was loaded with one thread.
CIRCLEDET_API PipelineSummary detect_all(const Detector& detector, const std::vector<std::string>& inputs,
                                         const PipelineOptions& options);

/// Such as "12 images: 40 tomato (25 green, 5 turning, 10 ripe); 1 input failed".
CIRCLEDET_API std::string summary_line(const PipelineSummary& summary, const PipelineOptions& options);

/// One line of JSON, without its line end.
CIRCLEDET_API std::string to_json_line(const ImageResult& result);

}  // namespace circledet
