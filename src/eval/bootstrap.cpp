#include "eval/bootstrap.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

#include "data/parallel.hpp"
#include "data/random.hpp"
#include "data/statistics.hpp"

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
    bool kept;  ///< It reaches the threshold.
};

/// One class's verdicts, best first, and the photo of each of its objects.
struct ClassRecord {
    std::vector<Outcome> outcomes;
    std::vector<int> objects;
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
    for (const int sample : record.objects) add(objects, weights[sample]);
    for (const auto& [sample, hit, kept] : record.outcomes) {
        add(predicted, weights[sample]);
        if (hit) add(hits, weights[sample]);
        if (kept) add(totals.predicted, weights[sample]);
        if (kept && hit) add(totals.hits, weights[sample]);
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

Interval interval(const std::vector<double>& values) {
    return {quantile(values, 0.025), quantile(values, 0.975)};
}

}  // namespace

Resampled resample(const std::vector<Sample>& samples, const Matching& matching, double threshold) {
    std::vector<ClassRecord> classes(matching.objects.size());
    for (const Verdict& verdict : matching.verdicts) {
        if (!verdict.ignored[0])
            classes[verdict.class_id].outcomes.push_back(
                {verdict.sample, verdict.hit[0], verdict.score >= threshold});
    }
    for (int s = 0; s < std::ssize(samples); ++s) {
        for (const Label& label : samples[s].photo->labels) {
            if (is_required(label)) classes[classes.size() == 1 ? 0 : label.class_id].objects.push_back(s);
        }
    }
    const std::vector<double> zeros(std::size_t{lanes} * blocks);
    Resampled figures{zeros, zeros, zeros, zeros};
    for_each_index(blocks, [&](std::size_t block) {
        Random random({block});
        std::vector<Lanes> weights(samples.size());
        for (std::size_t draw = 0; draw < samples.size() * lanes; ++draw)
            ++weights[random.index(samples.size())][draw % lanes];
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
