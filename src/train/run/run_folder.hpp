#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "circledet/train.hpp"
#include "model/model.hpp"
#include "report/page.hpp"
#include "train/config/config.hpp"

namespace circledet {

/// How far a run has come.
struct RunState {
    std::int64_t step = 0;
    double seconds = 0;
    double done = 0;              ///< The share of the budget that is spent.
    double first_loss = 0;        ///< Of the first batch: the yardstick for divergence.
    double heatmap_loss_sum = 0;  ///< Over the steps of the epoch under way.
    double circle_loss_sum = 0;
    std::vector<EpochRecord> log;
    std::string requested;        ///< The config that was asked for, without its budget, as it was stored.
    std::string data;             ///< A hash of the training photos and their labels.
    std::string val_data;         ///< The same for validation. Empty in the earliest checkpoints.
    std::set<std::string> known;  ///< The hashes of the set's photos that trained the starting model.
    ScoredOn scored_on = ScoredOn::val_photos;
    std::optional<Validation> start;  ///< Of the stored model that the run started from.
    bool start_saved = false;         ///< It was good enough to be the run's first model.

    /// Of the model in the folder.
    [[nodiscard]] std::optional<Validation> best() const;
};

struct Checkpoint {
    Config config;    ///< What the run trains by.
    Model model;      ///< With the weights as the optimiser has them.
    Weights learner;  ///< The optimiser's moments and the averaged weights.
    RunState state;
    Weights start;  ///< The starting model's, if they have a share in the run's.
};

/// The files of one training run. Each is replaced atomically.
class RunFolder {
public:
    explicit RunFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

    [[nodiscard]] std::filesystem::path model() const { return folder_ / "model.onnx"; }
    /// Where a model waits while it is validated.
    [[nodiscard]] std::filesystem::path candidate() const { return folder_ / ".candidate.onnx"; }

    [[nodiscard]] std::filesystem::path model_labels() const { return folder_ / "model-labels.json"; }

    [[nodiscard]] bool has_checkpoint() const;
    /// Throws Error if a run would overwrite a file.
    void require_unused() const;

    [[nodiscard]] Checkpoint read_checkpoint() const;
    /// Also writes config.json.
    void write_checkpoint(Checkpoint checkpoint) const;
    /// Writes log.csv and the page of curves.
    void write_log(const RunState& state, const std::vector<Picture>& crops) const;

private:
    [[nodiscard]] std::filesystem::path checkpoint() const { return folder_ / "checkpoint.safetensors"; }

    std::filesystem::path folder_;
};

}  // namespace circledet
