#pragma once

#include <utility>

#include "train/run/run_folder.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// Chooses the run's model and its threshold.
class Candidates {
public:
    Candidates(RunFolder folder, ScheduleConfig schedule, const PhotoStore& train, const PhotoStore& val)
        : folder_(std::move(folder)), schedule_(std::move(schedule)), train_(&train), val_(&val) {}

    /// Scores the stored model that a run starts from, and saves it if it is of any use.
    void offer_start(Model model, RunState& state) const;

    /// Scores a model, and saves it unless an earlier one was better by more than chance. Returns its scores,
    /// and whether it was saved.
    [[nodiscard]] std::pair<Validation, bool> offer(Model model, const RunState& state) const;

private:
    /// Also sets the model's threshold.
    Validation score(Model& model, ScoredOn scored_on) const;

    RunFolder folder_;
    ScheduleConfig schedule_;
    const PhotoStore* train_;
    const PhotoStore* val_;
};

}  // namespace circledet
