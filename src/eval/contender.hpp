#pragma once

#include <optional>
#include <string>
#include <vector>

#include "circledet/evaluate.hpp"
#include "dataset/formats/detections.hpp"
#include "eval/matching.hpp"

namespace circledet {

/// The photos of one evaluation.
struct Trial {
    const Dataset* dataset = nullptr;
    std::vector<const Photo*> scored;
    std::vector<const Photo*> tuning;  ///< For choosing thresholds; none of them is scored.
};

/// What one model or file predicts. Class ids index its own `classes` until they are matched to the set's.
struct Contender {
    std::string name;
    std::vector<std::string> classes;
    bool numbered_classes = false;
    std::vector<Sample> scored;  ///< One for each of Trial::scored.
    std::vector<Sample> tuning;  ///< Empty if it has no predictions for those photos.
    std::optional<double> stored_threshold;
    std::optional<double> milliseconds_per_image;
};

/// A detector and a set may have this many classes together.
inline constexpr std::size_t most_classes = 2000;

/// Runs the options' models, and then its detectors.
std::vector<Contender> run_models(const Trial& trial, const EvalOptions& options);

/// Picks out the trial's photos. Throws Error for a photo, a class or a value that cannot be.
Contender take_predictions(const Trial& trial, const Predictions& predictions);

/// Another detector's results, as they were read.
struct Submission {
    std::string name;
    DetectionFile scored;
    std::string val_name;  ///< Empty if there is no file for the val split.
    DetectionFile val;
};

std::vector<Submission> read_submissions(const EvalOptions& options);

/// Pairs the results with the trial's photos.
Contender load_detections(const Trial& trial, const Submission& submission, std::vector<std::string>& notes);

/// Renumbers a contender's classes as in `classes`, which starts as the set's and gains those that the set
/// lacks. Throws Error if they have none in common, unless `any_class`.
void match_classes(Contender& contender, const Dataset& dataset, bool any_class,
                   std::vector<std::string>& classes, std::vector<std::string>& notes);

}  // namespace circledet
