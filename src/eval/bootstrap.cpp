#include "eval/bootstrap.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>
#include <unordered_map>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"

namespace circledet {
namespace {

// A resample only weighs each photo by how often it was drawn, so the verdicts keep their order, and one pass
// over them serves a whole vector of resamples.
constexpr int lanes = 40;
constexpr int blocks = 25;
using Lanes = std::array<float, lanes>;

void add(Lanes& sum, const Lanes& weights, float factor = 1) {
    for (int i = 0; i < lanes; ++i) sum[i] += factor * weights[i];
}

struct Outcome {
    int sample;
    bool hit;
};

/// What one photo holds of one class. Kept predictions are those that reach the threshold.
struct Tally {
    float objects = 0;
    float predicted = 0;
    float hits = 0;
    float kept = 0;
    float kept_hits = 0;
};

struct ClassRecord {
    std::vector<Outcome> outcomes;  ///< Best first.
    std::unordered_map<int, Tally> by_sample;
};

struct Totals {
    Lanes hits{};
    Lanes predicted{};
    Lanes objects{};
    Lanes ap{};
    Lanes classes{};
};

void add_class(const ClassRecord& record, const std::vector<Lanes>& weights, Totals& totals) {
    Lanes objects{};
    Lanes hits{};
    Lanes predicted{};
    for (const auto& [sample, tally] : record.by_sample) {
        add(objects, weights[sample], tally.objects);
        add(predicted, weights[sample], tally.predicted);
        add(hits, weights[sample], tally.hits);
        add(totals.predicted, weights[sample], tally.kept);
        add(totals.hits, weights[sample], tally.kept_hits);
    }
    // From the worst verdict back, which gives the curve's envelope as a running maximum.
    Lanes envelope{};
    Lanes area{};
    for (const Outcome& outcome : record.outcomes | std::views::reverse) {
        const Lanes& weight = weights[outcome.sample];
        if (outcome.hit) {
            for (int i = 0; i < lanes; ++i) {
                envelope[i] = std::max(envelope[i], hits[i] / (predicted[i] + 1e-20F));
                area[i] += weight[i] * envelope[i];
            }
            add(hits, weight, -1);
        }
        add(predicted, weight, -1);
    }
    add(totals.objects, objects);
    for (int i = 0; i < lanes; ++i) {
        if (objects[i] == 0) continue;
        totals.ap[i] += area[i] / objects[i];
        ++totals.classes[i];
    }
}

std::vector<ClassRecord> records_of(const std::vector<Sample>& samples, const Matching& matching,
                                    double threshold) {
    std::vector<ClassRecord> classes(matching.objects.size());
    for (const Verdict& verdict : matching.verdicts) {
        if (verdict.ignored[0]) continue;
        ClassRecord& record = classes[verdict.class_id];
        record.outcomes.push_back({verdict.sample, verdict.hit[0]});
        const float hit = verdict.hit[0] ? 1 : 0;
        const float kept = verdict.score >= threshold ? 1 : 0;
        Tally& tally = record.by_sample[verdict.sample];
        ++tally.predicted;
        tally.hits += hit;
        tally.kept += kept;
        tally.kept_hits += kept * hit;
    }
    for (int s = 0; s < std::ssize(samples); ++s) {
        for (const Label& label : samples[s].photo->labels) {
            if (is_required(label)) ++classes[classes.size() == 1 ? 0 : label.class_id].by_sample[s].objects;
        }
    }
    return classes;
}

Interval interval(const std::vector<double>& values) {
    return {quantile(values, 0.025), quantile(values, 0.975)};
}

}  // namespace

Resampled resample(const std::vector<Sample>& samples, const Matching& matching, double threshold) {
    const std::vector<ClassRecord> classes = records_of(samples, matching, threshold);
    const std::vector<double> zeros(std::size_t{lanes} * blocks);
    Resampled figures{zeros, zeros, zeros, zeros};
    for_each_index(blocks, [&](std::size_t block) {
        Random random({block});
        std::vector<Lanes> weights(samples.size());
        for (std::size_t draw = 0; draw < samples.size(); ++draw) {
            // A product scales the bits to an index several times as fast as a remainder.
            for (int i = 0; i < lanes; ++i) ++weights[((random.next() >> 32U) * samples.size()) >> 32U][i];
        }
        Totals totals;
        for (const ClassRecord& record : classes) add_class(record, weights, totals);
        for (int i = 0; i < lanes; ++i) {
            const std::size_t at = block * lanes + i;
            figures.precision[at] = ratio(totals.hits[i], totals.predicted[i]);
            figures.recall[at] = ratio(totals.hits[i], totals.objects[i]);
            figures.f1[at] = ratio(2 * totals.hits[i], totals.predicted[i] + totals.objects[i]);
            // A resample without objects has no AP; -1 marks it.
            figures.ap50[at] = totals.classes[i] > 0 ? ratio(totals.ap[i], totals.classes[i]) : -1;
        }
    });
    for (std::vector<double>* values : {&figures.precision, &figures.recall, &figures.f1}) {
        for (std::size_t i = 0; i < values->size(); ++i)
            (*values)[i] = figures.ap50[i] < 0 ? -1 : (*values)[i];
        std::erase(*values, -1);
    }
    std::erase(figures.ap50, -1);
    return figures;
}

Intervals intervals(const Resampled& figures) {
    return {interval(figures.precision), interval(figures.recall), interval(figures.f1),
            interval(figures.ap50)};
}

Intervals difference(Resampled figures, const Resampled& baseline) {
    for (const auto figure : {&Resampled::precision, &Resampled::recall, &Resampled::f1, &Resampled::ap50}) {
        std::ranges::transform(figures.*figure, baseline.*figure, (figures.*figure).begin(), std::minus{});
    }
    return intervals(figures);
}

}  // namespace circledet
