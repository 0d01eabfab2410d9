#include "circledet/evaluate.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "eval/bootstrap.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"
#include "eval/errors.hpp"
#include "eval/slices.hpp"
#include "eval/trial.hpp"

namespace circledet {
namespace {

void check(const EvalOptions& options) {
    const auto share = [](const char* name, double value) {
        if (!(value >= 0 && value <= 1))
            throw Error(fmt::format("{} must be from 0 to 1, but is {}", name, value));
    };
    share("the threshold", options.threshold.value_or(0));
    share("the wanted precision", options.wanted_precision);
    share("the IoU", options.rule.min_iou);
    if (options.models.empty() && options.detections.empty() && options.detectors.empty() &&
        options.predictions.empty())
        throw Error("there is no model and no detection file to score");
    if (!options.val_detections.empty() && options.val_detections.size() != options.detections.size()) {
        throw Error("give one file of val detections for each file of detections");
    }
}

/// File names alone, unless two are the same, as model.onnx usually is.
void shorten_names(std::vector<Contender>& contenders) {
    std::vector<std::filesystem::path> paths;
    paths.reserve(contenders.size());
    for (const Contender& contender : contenders) paths.emplace_back(contender.name);
    for (std::size_t i = 0; i < paths.size(); ++i) {
        for (const auto shorten :
             {+[](const std::filesystem::path& p) { return p.parent_path().filename() / p.filename(); },
              +[](const std::filesystem::path& p) { return p.filename(); }}) {
            if (std::ranges::count(paths, shorten(paths[i]), shorten) == 1)
                contenders[i].name = shorten(paths[i]).string();
        }
    }
}

/// The benchmark paper's method: the threshold comes from the val split, never from the one that is reported.
void choose_threshold(const Contender& contender, const EvalOptions& options, Evaluation& evaluation,
                      EvalResult& result) {
    const Matching on_val =
        match(contender.tuning, static_cast<int>(evaluation.classes.size()), options.rule);
    if (!contender.tuning.empty()) result.val_sweep = sweep(on_val);
    if (options.threshold) {
        result.threshold = options.threshold;
        result.threshold_source = "given";
    } else if (result.val_sweep) {
        result.threshold = best_f1_threshold(*result.val_sweep);
        result.threshold_source = "best F1 on val";
    } else if (contender.stored_threshold) {
        result.threshold = contender.stored_threshold;
        result.threshold_source = "stored in the model";
        if (evaluation.split != "test") {
            evaluation.notes.push_back(result.name +
                                       ": training chose its threshold; if these photos validated it, "
                                       "precision, recall and F1 are too hopeful");
        }
    } else {
        result.threshold_source = "none";
        evaluation.notes.push_back(
            result.name +
            ": there are no val detections to choose a threshold on; give EvalOptions::threshold or "
            "EvalOptions::val_detections. Until then its counts are for all predictions");
    }
    if (result.val_sweep) result.val_f1 = counts_at(on_val, result.threshold.value_or(0)).f1();
}

bool has_boxes(const Contender& contender) {
    return std::ranges::any_of(contender.scored, [](const Sample& sample) {
        return std::ranges::any_of(sample.predictions,
                                   [](const Detection& each) { return each.box.has_value(); });
    });
}

/// Nothing if no detection has a score for each class.
std::optional<AveragePrecision> ap_with_every_class(const Contender& contender, int classes,
                                                    const MatchRule& rule) {
    const auto has_scores = [](const Sample& sample) {
        return !std::ranges::all_of(sample.predictions, &std::vector<double>::empty,
                                    &Detection::class_scores);
    };
    if (rule.any_class || std::ranges::none_of(contender.scored, has_scores)) return std::nullopt;
    std::vector<Sample> samples;
    for (const auto& [photo, predictions] : contender.scored) {
        std::vector<Detection>& copies = samples.emplace_back(photo).predictions;
        for (const Detection& each : predictions) {
            if (each.class_scores.empty()) copies.push_back(each);
            for (int id = 0; id < std::ssize(each.class_scores); ++id) {
                if (each.class_scores[id] >= lowest_score || id == each.class_id)
                    copies.push_back({.circle = each.circle,
                                      .score = each.class_scores[id],
                                      .class_id = id,
                                      .box = each.box});
            }
        }
    }
    return average_precision(match(samples, classes, rule));
}

/// Says what lowers a result, and may not be the detector's fault.
void note_handicaps(const Contender& contender, const Matching& matching, const EvalResult& result,
                    std::vector<std::string>& notes) {
    // A list that was not cut reaches well below this, unless it is very short.
    constexpr double surely_cut = 5 * lowest_score;
    if (matching.verdicts.empty()) return notes.push_back(result.name + " found nothing at all");
    if (const double lowest = matching.verdicts.back().score;
        lowest >= surely_cut && !contender.stored_threshold) {
        notes.push_back(
            fmt::format("{}: its lowest score is {:.2f}; if it was cut at a threshold, that lowers its AP, "
                        "as models are run down to {}",
                        result.name, lowest, lowest_score));
    }
    const auto unlabelled = [](const Sample& sample) { return sample.photo->labels.empty(); };
    const auto alarms = std::ranges::count_if(matching.verdicts, [&](const Verdict& verdict) {
        return verdict.score >= result.threshold.value_or(0) && unlabelled(contender.scored[verdict.sample]);
    });
    if (alarms == 0) return;
    notes.push_back(
        fmt::format("{} has {} in {} without labels, taken as background; if those are not labelled yet, "
                    "EvalOptions::skip_unlabelled leaves them out",
                    result.name, counted(alarms, "false alarm"),
                    counted(std::ranges::count_if(contender.scored, unlabelled), "photo")));
}

AveragePrecision perfect_circles(const Trial& trial, int classes, MatchRule rule) {
    std::vector<Sample> samples;
    for (const Photo* photo : trial.scored) {
        Sample& sample = samples.emplace_back(photo);
        for (const Label& label : photo->labels) {
            if (is_required(label))
                sample.predictions.push_back(
                    {.circle = label.circle, .score = 1, .class_id = label.class_id});
        }
    }
    rule.overlap = Overlap::box;
    return average_precision(match(samples, classes, rule));
}

/// Fills in all figures but the intervals.
void score(const Contender& contender, const Matching& matching, const std::vector<Slicer>& slicers,
           const Evaluation& evaluation, EvalResult& result) {
    const double threshold = result.threshold.value_or(0);
    result.counts = counts_at(matching, threshold);
    result.sweep = sweep(matching);
    result.all_predictions = result.sweep[0];
    result.ap = average_precision(matching);
    Matching kept = matching;
    std::erase_if(kept.verdicts, [&](const Verdict& verdict) { return verdict.score < threshold; });
    result.ap_at_threshold = average_precision(kept).all_points;
    if (result.val_sweep) {
        if (const auto strict = threshold_for_precision(*result.val_sweep, evaluation.wanted_precision)) {
            result.at_wanted_precision = {*strict, counts_at(matching, *strict)};
        }
    }
    if (!evaluation.rule.any_class) {
        const std::vector<Matching> parts = by_class(matching);
        for (std::size_t i = 0; i < parts.size(); ++i)
            result.classes.push_back(breakdown(evaluation.classes[i], parts[i], threshold));
    }
    MatchRule blind = evaluation.rule;
    blind.any_class = true;
    const Matching regardless = matching.objects.size() == 1 ? matching : match(contender.scored, 1, blind);
    result.any_class = breakdown("any class", regardless, threshold);
    count_confusion(contender.scored, regardless, evaluation.classes.size(), result);
    measure_errors(contender.scored, matching, result);
    find_worst_mistakes(contender.scored, regardless, evaluation.classes, result);
    result.slices.resize(slicers.size());
    for_each_index(slicers.size(), [&](std::size_t i) {
        result.slices[i] = score_slice(slicers[i], contender.scored, matching, threshold);
    });
}

Evaluation evaluate_all(const Dataset& dataset, const std::vector<Submission>& submissions,
                        const EvalOptions& options) {
    Evaluation evaluation{
        .rule = options.rule, .wanted_precision = options.wanted_precision, .classes = dataset.classes};
    const Trial trial = plan_trial(dataset, options, evaluation);
    std::vector<Contender> contenders = run_models(trial, options);
    for (const Submission& submission : submissions)
        contenders.push_back(load_detections(trial, submission, evaluation.notes));
    for (const Predictions& predictions : options.predictions)
        contenders.push_back(take_predictions(trial, predictions));
    shorten_names(contenders);
    for (Contender& contender : contenders)
        match_classes(contender, dataset, options.rule.any_class, evaluation.classes, evaluation.notes);

    const int classes = static_cast<int>(evaluation.classes.size());
    const bool boxes = std::ranges::any_of(contenders, has_boxes);
    if (boxes || options.rule.overlap == Overlap::box)
        evaluation.perfect_circles = perfect_circles(trial, classes, options.rule);
    MatchRule other = options.rule;
    other.overlap = other.overlap == Overlap::box ? Overlap::circle : Overlap::box;
    const std::vector<Slicer> slicers = make_slicers(trial.scored);
    Resampled first;
    for (const Contender& contender : contenders) {
        EvalResult result{.name = contender.name, .milliseconds_per_image = contender.milliseconds_per_image};
        choose_threshold(contender, options, evaluation, result);
        const Matching matching = match(contender.scored, classes, options.rule);
        note_handicaps(contender, matching, result, evaluation.notes);
        result.ap_with_every_class = ap_with_every_class(contender, classes, options.rule);
        score(contender, matching, slicers, evaluation, result);
        if (boxes) result.ap_by_other_overlap = average_precision(match(contender.scored, classes, other));

        const Resampled figures = resample(contender.scored, matching, result.threshold.value_or(0));
        result.intervals = intervals(figures);
        if (evaluation.results.empty()) {
            first = figures;
        } else {
            result.difference = difference(figures, first);
        }
        evaluation.results.push_back(std::move(result));
    }
    return evaluation;
}

}  // namespace

Evaluation evaluate(const Dataset& dataset, const EvalOptions& options) {
    check(options);
    return evaluate_all(dataset, read_submissions(options), options);
}

Evaluation evaluate(const std::function<Dataset()>& read_set, const EvalOptions& options) {
    check(options);
    std::future<std::vector<Submission>> submissions =
        std::async(cv::getNumThreads() > 1 ? std::launch::async : std::launch::deferred, read_submissions,
                   std::cref(options));
    const Dataset dataset = read_set();
    return evaluate_all(dataset, submissions.get(), options);
}

}  // namespace circledet
