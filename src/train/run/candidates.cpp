#include "train/run/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "eval/matching.hpp"
#include "model/onnx_writer.hpp"
#include "train/run/validate.hpp"

namespace circledet {
namespace {

/// AP50 alone saturates, and is noisy on a small split.
double fitness(const Validation& validation) {
    return validation.ap50 + validation.ap;
}

/// About how far the fitness of two equally good models lies apart. The rarest class makes most of that.
double chance_difference(const PhotoStore& photos, int classes) {
    std::vector<double> objects(classes);
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const Label& label : photos.photo(i).labels)
            objects[label.class_id] += is_required(label) ? 1 : 0;
    }
    std::erase(objects, 0.0);
    double variance = 0;
    for (const double count : objects) variance += 1 / count;
    return 0.5 * std::sqrt(variance) / static_cast<double>(std::max<std::size_t>(objects.size(), 1));
}

}  // namespace

Validation Candidates::score(Model& model, ScoredOn scored_on) const {
    const bool few = scored_on == ScoredOn::val_photos && std::cmp_less(val_->size(), schedule_.least_val);
    write_model(model, folder_.candidate());
    const Validation validation =
        validate(folder_.candidate(), *val_, {.more_for_threshold = few ? train_ : nullptr});
    fs::remove(folder_.candidate());
    model.info.threshold = validation.threshold;
    return validation;
}

void Candidates::offer_start(Model model, RunState& state) const {
    constexpr double useful_ap50 = 0.2;
    state.start = score(model, state.scored_on);
    state.start_saved = state.start->ap50 >= useful_ap50;
    if (state.start_saved) write_model(model, folder_.model());
}

std::pair<Validation, bool> Candidates::offer(Model model, const RunState& state) const {
    const Validation validation = score(model, state.scored_on);
    double highest = state.start && state.start_saved ? fitness(*state.start) : 0;
    for (const EpochRecord& record : state.log) {
        if (record.validation) highest = std::max(highest, fitness(*record.validation));
    }
    const bool saved = schedule_.keep_last || state.scored_on == ScoredOn::nothing ||
                       fitness(validation) >= highest - chance_difference(*val_, model.info.class_count());
    if (saved) write_model(model, folder_.model());
    return {validation, saved};
}

}  // namespace circledet
