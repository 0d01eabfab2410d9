#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

// Link circledet::train, the only part that loads LibTorch.

namespace circledet {

/// Processes that train one model together, each on batches of its own. Only rank 0 writes.
struct Cluster {
    int rank = 0;
    int size = 1;
    /// Replaces the values with their mean over all ranks, identically on each. Needed if `size` is above 1.
    std::function<void(std::span<float>)> average;
};

struct Validation {
    double ap50 = 0;  ///< By circle IoU.
    double ap = 0;    ///< The mean over IoU 0.5 to 0.95.
    double f1 = 0;
    double threshold = 0;       ///< The one that gives `f1`.
    double any_class_ap50 = 0;  ///< Regardless of class.
};

/// What a run's figures are measured on.
enum class ScoredOn : std::uint8_t {
    val_photos,
    training_photos,  ///< There were too few to set any aside, so the figures are too hopeful.
    nothing,          ///< Nobody labelled a photo. Agreement with the teacher is no measure of accuracy.
};

/// One line of the log.
struct EpochRecord {
    int epoch = 0;  ///< From 1.
    std::int64_t step = 0;
    double seconds = 0;
    double learning_rate = 0;
    double heatmap_loss = 0;
    double circle_loss = 0;
    std::optional<Validation> validation;  ///< Not every epoch is validated.
    bool best = false;                     ///< This epoch's model was saved as the run's.
    ScoredOn scored_on = ScoredOn::val_photos;
};

struct TrainProgress {
    std::int64_t step = 0;  ///< Steps done.
    int epoch = 0;          ///< Epochs done.
    double done = 0;        ///< The share of the budget that is spent.
    double seconds_left = 0;
    double loss = 0;
};

struct TrainOptions {
    std::filesystem::path out;  ///< The run's folder.
    /// The name of an installed config, or a JSON file. By default fine-tune, or nano for a new network.
    std::string config;
    /// Changes to the config, such as "schedule.batch=8".
    std::vector<std::string> settings;
    /// A model file to start from, or "scratch" for random weights. By default the shipped model, unless the
    /// config asks for another network or `backbone` is given.
    std::string from;
    /// timm's safetensors file for the config's backbone. nano takes whichever backbone the file holds. For
    /// large it is DINOv2's, and the convolutions come from the model to start from.
    std::filesystem::path backbone;
    /// Folders of photos or videos that hold no object, such as those in which a model raised false alarms.
    std::vector<std::filesystem::path> background;
    /// The model that labels `unlabelled`; by default the one to start from.
    std::filesystem::path teacher;
    /// Folders of photos or videos, or single ones, that nobody labelled. With these the set may be empty.
    std::vector<std::filesystem::path> unlabelled;
    std::optional<int> epochs;      ///< The budget: at most one of these two. By default the config's.
    std::optional<double> minutes;  ///< Fine-tuning ends sooner if more steps would not help.
    bool resume = false;            ///< Go on from the checkpoint in `out`, if there is one.
    bool skip_unlabelled = false;   ///< Leave out photos without labels, which otherwise are background.
    int threads = 0;                ///< 0 for one a core. LibTorch's thread count is process-wide.
    Device device = Device::cpu;
    Cluster cluster;

    std::function<void(const std::string&)> on_message;
    std::function<void(const EpochRecord&)> on_epoch;
    /// Called after each step. Returning false saves a checkpoint and ends the run.
    std::function<bool(const TrainProgress&)> on_step;
};

struct TrainSummary {
    std::filesystem::path model;  ///< The best one.
    Validation validation;        ///< Of that model.
    ScoredOn scored_on = ScoredOn::val_photos;
    std::optional<Validation> before;  ///< Of the stored model that the run started from, on the same photos.
    bool kept_start = false;  ///< Training did not improve on that model, so `model` has its weights.
    bool finished = false;    ///< False if `on_step` ended the run.
    std::int64_t steps = 0;
    double crops_per_second = 0;  ///< Over all ranks, in this call.
    double network_share =
        0;  ///< The share of this call's training time spent in forward and backward passes.
    int unreadable_photos = 0;  ///< Each was named through `on_message`, and left out.
    std::string weights_hash;   ///< Of this rank's last weights.
};

/// Trains on the train split and the photos of no split, and chooses on the val split, which it makes if
/// there is none and photos are plenty. Throws Error for unusable data or settings, and for a run that
/// diverges.
CIRCLEDET_API TrainSummary train(const Dataset& dataset, const TrainOptions& options);

}  // namespace circledet
