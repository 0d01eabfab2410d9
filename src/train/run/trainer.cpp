#include "train/run/trainer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "train/run/candidates.hpp"
#include "train/run/training_report.hpp"
#include "train/samples/batches.hpp"
#include "train/torch/learner.hpp"

namespace circledet {
namespace {

constexpr int min_epoch_steps = 10;  ///< So that an epoch of a few photos still teaches something.
constexpr double checkpoint_seconds = 60;

LearnerOptions learner_options(const Config& config, const TrainOptions& options) {
    return {.weight_decay = config.schedule.weight_decay,
            .averaging = config.schedule.averaging,
            .backbone_rate = config.schedule.backbone_rate,
            .frozen_stages = config.schedule.frozen_stages,
            .allow_bf16 = config.schedule.bf16,
            .cuda = options.device == Device::cuda,
            .threads = options.threads,
            .optimiser = optimiser_named(config.schedule.optimiser)};
}

/// One run, from its checkpoint to the end of its budget.
class Trainer {
public:
    Trainer(const TrainOptions& options, Checkpoint start, const std::optional<Model>& teacher,
            const PhotoStore& train, const PhotoStore& val)
        : options_(&options),
          folder_(options.out),
          config_(std::move(start.config)),
          model_(std::move(start.model)),
          state_(std::move(start.state)),
          start_weights_(std::move(start.start)),
          train_(&train),
          val_(&val),
          crops_(writes() ? draw_crops(train, config_, model_.info) : std::vector<Picture>{}),
          learner_(model_.network, model_.weights, learner_options(config_, options)) {
        if (teacher) {
            teacher_ = std::make_unique<Learner>(teacher->network, teacher->weights,
                                                 learner_options(config_, options));
        }
        if (!start.learner.empty()) learner_.restore(start.learner);
        const auto crops = static_cast<double>(config_.schedule.batch) * options.cluster.size;
        epoch_steps_ =
            std::max(min_epoch_steps, static_cast<int>(std::ceil(static_cast<double>(train.size()) / crops)));
        state_.done = share_done();
    }

    TrainSummary run() {
        if (options_->on_message && writes())
            options_->on_message(learner_.uses_bf16() ? "computing in bf16" : "computing in fp32");
        save();
        const std::int64_t first_step = state_.step;
        const Stopwatch total;
        Stopwatch since_step;
        std::future<Batch> next = prepare(state_.step);
        bool stopped = false;
        while (state_.done < 1 && !stopped) {
            const Batch batch = next.get();
            next = prepare(state_.step + 1);
            stopped = !step(batch, since_step);
            if (state_.step % epoch_steps_ == 0 || state_.done >= 1) end_epoch();
            if (since_save_.seconds() > checkpoint_seconds) save();
        }
        const double seconds = total.seconds();
        save();
        // A run that is stopped before its first validation still leaves a model.
        const bool scored = state_.scored_on != ScoredOn::nothing;
        const Validation best =
            state_.best() || !writes() ? state_.best().value_or(Validation{}) : publish().first;
        const double crops =
            static_cast<double>(state_.step - first_step) * config_.schedule.batch * options_->cluster.size;
        return {.model = folder_.model(),
                .validation = scored ? best : Validation{},
                .scored_on = state_.scored_on,
                .before = state_.start,
                .kept_start = state_.start_saved && std::ranges::none_of(state_.log, &EpochRecord::best),
                .finished = state_.done >= 1,
                .steps = state_.step,
                .crops_per_second = ratio(crops, seconds),
                .network_share = ratio(network_seconds_, seconds),
                .weights_hash = weights_hash()};
    }

private:
    [[nodiscard]] bool writes() const { return options_->cluster.rank == 0; }

    [[nodiscard]] double share_at(std::int64_t step, double seconds) const {
        const ScheduleConfig& schedule = config_.schedule;
        if (schedule.minutes == 0) return ratio(step, std::int64_t{schedule.epochs} * epoch_steps_);
        return std::max(seconds / (60 * schedule.minutes), ratio(step, schedule.most_steps));
    }

    [[nodiscard]] double share_done() const { return share_at(state_.step, state_.seconds); }

    /// The last validation is placed in the present budget, which a resumed run may have changed.
    [[nodiscard]] bool validation_is_due() const {
        double last = 0;
        for (const EpochRecord& record : state_.log) {
            if (record.validation) last = share_at(record.step, record.seconds);
        }
        // Without val photos there is little to choose by.
        const int validations = state_.scored_on == ScoredOn::val_photos ? config_.schedule.validations : 2;
        return state_.done >= 1 || std::floor(state_.done * validations) > std::floor(last * validations);
    }

    /// A GPU trains while the cores make the next batch. On a CPU a loader thread would stall LibTorch's
    /// workers, so all cores make the batch together when it is needed.
    [[nodiscard]] std::future<Batch> prepare(std::int64_t step) const {
        const std::uint64_t number = step * options_->cluster.size + options_->cluster.rank;
        return std::async(options_->device == Device::cuda ? std::launch::async : std::launch::deferred,
                          [this, number] { return make_batch(*train_, config_, model_.info, number); });
    }

    /// Returns whether to go on.
    bool step(const Batch& batch, Stopwatch& since_step) {
        const Stopwatch watch;
        const Losses losses =
            learner_.compute_gradient(batch, head_of(model_.info), config_.loss, teacher_.get());
        network_seconds_ += watch.seconds();

        // Ranks must agree on the clock and on stopping, or one would wait for the others for ever.
        std::array shared{0.0F, 0.0F, static_cast<float>(since_step.lap()), stop_wanted_ ? 1.0F : 0.0F};
        for (const auto& [name, value] : losses) shared.at(name.ends_with("circle") ? 1 : 0) += value;
        if (options_->cluster.size > 1) {
            learner_.average_across(options_->cluster.average);
            options_->cluster.average(shared);
        }
        const auto [heatmap_loss, circle_loss, seconds, stop] = shared;
        if (!std::isfinite(heatmap_loss + circle_loss) || !learner_.gradient_is_finite()) diverged();
        rate_ = learning_rate(config_.schedule, state_.done, state_.step);
        learner_.update(rate_, ++state_.step);

        if (state_.step == 1) state_.first_loss = heatmap_loss + circle_loss;
        state_.heatmap_loss_sum += heatmap_loss;
        state_.circle_loss_sum += circle_loss;
        state_.seconds += seconds;
        state_.done = share_done();
        if (options_->on_step) {
            stop_wanted_ |= !options_->on_step(
                {.step = state_.step,
                 .epoch = static_cast<int>(state_.step / epoch_steps_),
                 .done = std::min(state_.done, 1.0),
                 .seconds_left = std::max(0.0, state_.seconds / state_.done - state_.seconds),
                 .loss = heatmap_loss + circle_loss});
        }
        return options_->cluster.size > 1 ? stop == 0 : !stop_wanted_;
    }

    [[noreturn]] void diverged() const {
        throw Error(
            fmt::format("training diverged at step {}; try a lower schedule.learning_rate than {}. {}",
                        state_.step, config_.schedule.learning_rate,
                        state_.best() ? folder_.model().string() + " is the last good model"
                                      : "No model was good enough to keep"));
    }

    void end_epoch() {
        const auto steps =
            static_cast<double>(state_.step - (state_.log.empty() ? 0 : state_.log.back().step));
        EpochRecord record{.epoch = static_cast<int>(state_.log.size()) + 1,
                           .step = state_.step,
                           .seconds = state_.seconds,
                           .learning_rate = rate_,
                           .heatmap_loss = std::exchange(state_.heatmap_loss_sum, 0) / steps,
                           .circle_loss = std::exchange(state_.circle_loss_sum, 0) / steps};
        if (record.heatmap_loss + record.circle_loss > 20 * std::max(state_.first_loss, 5.0)) diverged();
        const bool due = validation_is_due();
        if (due && writes()) std::tie(record.validation, record.best) = publish();
        state_.log.push_back(record);
        if (due) save();
        record.scored_on = state_.scored_on;
        if (state_.scored_on == ScoredOn::nothing) record.validation.reset();
        if (options_->on_epoch && writes()) options_->on_epoch(record);
    }

    std::pair<Validation, bool> publish() {
        Model model = model_;
        model.config = to_text(config_);
        model.weights = learner_.averaged_weights();
        // Part of the way back to the start, a model has most of what it learned and most of what it knew.
        const auto share = static_cast<float>(config_.schedule.start_share);
        for (const auto& [name, start] : start_weights_) {
            std::vector<float>& values = model.weights.at(name).values;
            std::ranges::transform(values, start.values, values.begin(),
                                   [&](float now, float then) { return std::lerp(now, then, share); });
        }
        return Candidates{folder_, config_.schedule, *train_, *val_}.offer(std::move(model), state_);
    }

    void save() {
        since_save_.lap();
        if (!writes()) return;
        model_.weights = learner_.weights();
        folder_.write_checkpoint({config_, model_, learner_.state(), state_, start_weights_});
        folder_.write_log(state_, crops_);
    }

    [[nodiscard]] std::string weights_hash() const {
        std::string hashes;
        for (const auto& [name, tensor] : learner_.weights()) {
            hashes += content_hash(
                {reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float)});
        }
        return content_hash(hashes);
    }

    const TrainOptions* options_;
    RunFolder folder_;
    Config config_;
    Model model_;
    RunState state_;
    Weights start_weights_;
    const PhotoStore* train_;
    const PhotoStore* val_;
    std::vector<Picture> crops_;
    Learner learner_;
    std::unique_ptr<Learner> teacher_;
    int epoch_steps_ = 0;
    double rate_ = 0;
    double network_seconds_ = 0;
    bool stop_wanted_ = false;
    Stopwatch since_save_;
};

}  // namespace

TrainSummary run_training(const TrainOptions& options, Checkpoint start, const std::optional<Model>& teacher,
                          const PhotoStore& train, const PhotoStore& val) {
    return Trainer(options, std::move(start), teacher, train, val).run();
}

}  // namespace circledet
