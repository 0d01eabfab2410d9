#include "eval/errors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "base/statistics.hpp"

namespace circledet {
namespace {

constexpr std::size_t most_mistakes = 18;

auto kept_verdicts(const Matching& matching, const EvalResult& result) {
    return matching.verdicts |
           std::views::take_while([threshold = result.threshold.value_or(0)](const Verdict& v) {
               return v.score >= threshold;
           }) |
           std::views::filter([](const Verdict& verdict) { return !verdict.ignored[0]; });
}

struct Miss {
    const Sample* sample;
    const Label* label;
};

std::vector<Miss> misses(const std::vector<Sample>& samples, const Matching& matching,
                         const EvalResult& result) {
    std::vector<std::vector<bool>> found;
    found.reserve(samples.size());
    for (const Sample& sample : samples) found.emplace_back(sample.photo->labels.size());
    for (const Verdict& verdict : kept_verdicts(matching, result)) {
        if (verdict.label >= 0) found[verdict.sample][verdict.label] = true;
    }
    std::vector<Miss> missed;
    for (std::size_t s = 0; s < samples.size(); ++s) {
        const std::vector<Label>& labels = samples[s].photo->labels;
        for (std::size_t i = 0; i < labels.size(); ++i) {
            if (!found[s][i] && is_required(labels[i])) missed.push_back({&samples[s], &labels[i]});
        }
    }
    return missed;
}

}  // namespace

void measure_errors(const std::vector<Sample>& samples, const Matching& matching, EvalResult& result) {
    std::vector<int> surplus;
    surplus.reserve(samples.size());
    for (const Sample& sample : samples)
        surplus.push_back(-static_cast<int>(std::ranges::count_if(sample.photo->labels, is_required)));
    const double share = ratio(1, result.counts.hits);
    for (const Verdict& verdict : kept_verdicts(matching, result)) {
        ++surplus[verdict.sample];
        if (verdict.label < 0) continue;
        const Circle& found = samples[verdict.sample].predictions[verdict.prediction].circle;
        const Circle& truth = samples[verdict.sample].photo->labels[verdict.label].circle;
        const double centre = share * std::hypot(found.x - truth.x, found.y - truth.y);
        const double radius = share * std::abs(found.radius - truth.radius);
        result.centre_error += centre;
        result.relative_centre_error += centre / truth.radius;
        result.radius_error += radius;
        result.relative_radius_error += radius / truth.radius;
    }
    for (const int error : surplus) {
        result.count_error += ratio(std::abs(error), samples.size());
        result.count_bias += ratio(error, samples.size());
    }
}

void count_confusion(const std::vector<Sample>& samples, const Matching& matching, std::size_t classes,
                     EvalResult& result) {
    result.confusion.assign(classes + 1, std::vector<int>(classes + 1));
    for (const Verdict& verdict : kept_verdicts(matching, result)) {
        const auto& [photo, predictions] = samples[verdict.sample];
        ++result.confusion[verdict.label >= 0 ? photo->labels[verdict.label].class_id : classes]
                          [predictions[verdict.prediction].class_id];
    }
    for (const Miss& miss : misses(samples, matching, result))
        ++result.confusion[miss.label->class_id][classes];
}

void find_worst_mistakes(const std::vector<Sample>& samples, const Matching& matching,
                         const std::vector<std::string>& classes, EvalResult& result) {
    const auto mistake = [&](const Sample& sample, const Circle& circle, int class_id, double score) {
        Mistake made{sample.photo->readable ? sample.photo->file : "", circle, classes[class_id], score};
        made.scratch = sample.photo->scratch;
        for (const Label& label : sample.photo->labels) made.labels.push_back(label.circle);
        for (const Detection& each : sample.predictions) {
            if (each.score >= result.threshold.value_or(0)) made.detections.push_back(each.circle);
        }
        return made;
    };
    std::vector<Miss> missed = misses(samples, matching, result);
    std::ranges::stable_sort(missed, std::greater{}, [](const Miss& miss) { return miss.label->box.area(); });
    for (const auto& [sample, label] : missed | std::views::take(most_mistakes)) {
        result.worst_misses.push_back(mistake(*sample, label->circle, label->class_id, 0));
    }
    for (const Verdict& verdict : kept_verdicts(matching, result)) {
        const Sample& sample = samples[verdict.sample];
        const Detection& found = sample.predictions[verdict.prediction];
        if (verdict.label < 0) {
            if (result.worst_false_alarms.size() < most_mistakes)
                result.worst_false_alarms.push_back(
                    mistake(sample, found.circle, found.class_id, found.score));
            continue;
        }
        const Label& label = sample.photo->labels[verdict.label];
        const bool confused = !result.classes.empty() && label.class_id != found.class_id;
        if (confused && result.worst_confusions.size() < most_mistakes) {
            result.worst_confusions.push_back(mistake(sample, label.circle, label.class_id, found.score));
            result.worst_confusions.back().found_as = classes[found.class_id];
        }
    }
}

}  // namespace circledet
