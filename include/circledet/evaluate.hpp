#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"
#include "circledet/metrics.hpp"

// docs/evaluation.md defines each figure. All are fractions, from 0 to 1.

namespace circledet {

/// A model that is loaded already.
struct NamedDetector {
    std::string name;
    Detector detector;
};

/// Any detector's results, in memory. AP needs them down to a low score; models are run down to 0.01.
struct Predictions {
    std::string name;
    std::vector<std::string> classes;  ///< The names that class ids index. They match the set's by name.
    /// By index into Dataset::photos. A scored photo that is absent had nothing found in it. If val photos
    /// are present, the threshold is chosen on those.
    std::map<std::size_t, std::vector<Detection>> by_photo;
};

struct EvalOptions {
    /// "train", "val", "test" or "all". By default test, or val if the set has no test split, or else all.
    std::string split;
    std::vector<std::filesystem::path> models;
    /// JSON Lines of circles or boxes, or COCO results. A file may cover the val split too.
    std::vector<std::filesystem::path> detections;
    /// None, or one for each of `detections`: the same detector's results on the val split.
    std::vector<std::filesystem::path> val_detections;
    std::optional<double> threshold;  ///< By default the one with the best F1 on the val split.
    double wanted_precision = 0.95;
    MatchRule rule;
    DetectOptions detect;  ///< For the models. Its threshold does not apply.
    LoadOptions load;
    std::function<void(std::size_t done, std::size_t total)> on_progress;  ///< While the models run.
    std::vector<NamedDetector> detectors;
    std::vector<Predictions> predictions;
    bool skip_unlabelled = false;  ///< Leave out photos without labels, which otherwise are background.
};

/// A 95% interval, by bootstrap over the photos.
struct Interval {
    double low = 0;
    double high = 0;
};

struct Intervals {
    Interval precision;
    Interval recall;
    Interval f1;
    Interval ap50;
};

/// The figures for one class, or for one part of the objects.
struct Breakdown {
    std::string name;
    Counts counts;  ///< At the result's threshold.
    AveragePrecision ap;
    Curve curve;
};

/// A way to divide the objects, such as by lighting.
struct Slice {
    std::string name;
    std::string source;  ///< "labelled", "derived" or "missing".
    std::string method;
    std::vector<Breakdown> parts;
};

/// A missed object or a false alarm.
struct Mistake {
    std::filesystem::path photo;
    Circle circle;
    std::string class_name;
    double score = 0;  ///< Of a false alarm.
    std::vector<Circle> labels;
    std::vector<Circle> detections;
    std::shared_ptr<const std::filesystem::path> scratch;  ///< Keeps an unpacked photo: see Photo::scratch.
    std::string found_as;  ///< The class that a detection gave it, if that was the mistake.
};

struct OperatingPoint {
    double threshold = 0;
    Counts counts;
};

/// How one model or detection file did.
struct EvalResult {
    std::string name;
    /// Unset if there was nothing to choose it on. The figures that need one are then for all predictions.
    std::optional<double> threshold;
    std::string threshold_source;
    Counts counts;  ///< At the threshold.
    Counts all_predictions;
    Sweep sweep;
    std::optional<Sweep> val_sweep;
    std::optional<double> val_f1;                       ///< At the threshold.
    std::optional<OperatingPoint> at_wanted_precision;  ///< Chosen on the val split, if it is reached there.

    AveragePrecision ap;  ///< The mean over the classes.
    double ap_at_threshold =
        0;  ///< AveragePrecision::all_points of the predictions that reach the threshold.
    /// If its detections have Detection::class_scores: the AP when each stands once for every class, with
    /// that class's score. This is how the AP of detectors that suppress within each class is computed.
    std::optional<AveragePrecision> ap_with_every_class;
    Breakdown any_class;
    std::vector<Breakdown> classes;
    /// If any detector gave boxes: the AP under the other kind of overlap.
    std::optional<AveragePrecision> ap_by_other_overlap;

    // Means over the hits, in pixels and in radii of the label.
    double centre_error = 0;
    double relative_centre_error = 0;
    double radius_error = 0;
    double relative_radius_error = 0;
    double count_error = 0;  ///< The mean absolute error of a photo's count.
    double count_bias = 0;   ///< The same with its sign: above 0 for too many.
    std::optional<double> milliseconds_per_image;

    Intervals intervals;
    /// For each result but the first: its figures minus the first one's, on the same resamples.
    std::optional<Intervals> difference;

    /// Counts by [labelled class][predicted class]. The last row holds false alarms, the last column misses.
    std::vector<std::vector<int>> confusion;
    std::vector<Slice> slices;
    std::vector<Mistake> worst_misses;        ///< The largest.
    std::vector<Mistake> worst_false_alarms;  ///< The most confident.
    std::vector<Mistake> worst_confusions;    ///< Found, but as another class: the most confident.
};

struct Evaluation {
    std::string split;
    int images = 0;
    int objects = 0;
    int unreadable_photos = 0;
    MatchRule rule;
    double wanted_precision = 0;
    std::vector<std::string> classes;  ///< The set's, then any that only a detector has.
    std::vector<EvalResult> results;   ///< For the models, detectors, detection files and predictions.
    /// If boxes are involved: what the labels' own circles score by box IoU.
    std::optional<AveragePrecision> perfect_circles;
    std::vector<std::string> notes;  ///< What a reader of the figures needs to know.
    std::string set;                 ///< The name that the report gives the set; may be empty.
};

/// Scores models and other detectors' results on the same photos. Throws Error if there is nothing to score.
CIRCLEDET_API Evaluation evaluate(const Dataset& dataset, const EvalOptions& options);

/// The same for the set that `read_set` returns. The detection files are parsed meanwhile, which for large
/// ones takes as long.
CIRCLEDET_API Evaluation evaluate(const std::function<Dataset()>& read_set, const EvalOptions& options);

/// Writes report.html, metrics.json and plots/ into `folder`.
CIRCLEDET_API void write_report(const Evaluation& evaluation, const std::filesystem::path& folder);

/// The comparison of the results, for a terminal.
CIRCLEDET_API std::string summary_table(const Evaluation& evaluation);

}  // namespace circledet
