#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/assignment.hpp"
#include "base/text.hpp"
#include "eval/contender.hpp"

namespace circledet {
namespace {

int index_of(const std::vector<std::string>& names, const std::string& name) {
    auto found = std::ranges::find(names, name);
    if (found == names.end()) found = std::ranges::find(names, folded(name), folded);
    return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

/// How often each of the contender's classes lands on each of the set's.
std::vector<std::vector<double>> votes_of(const Contender& contender, std::size_t classes) {
    std::vector<std::vector<double>> votes(contender.classes.size(), std::vector<double>(classes));
    for (const Verdict& verdict : match(contender.scored, 1, {.any_class = true}).verdicts) {
        if (verdict.label < 0) continue;
        const auto& [photo, predictions] = contender.scored[verdict.sample];
        votes[predictions[verdict.prediction].class_id][photo->labels[verdict.label].class_id] +=
            verdict.score;
    }
    return votes;
}

/// Names for a detector's class numbers, and how they were found.
struct Naming {
    std::vector<std::string> names;
    std::string method;
};

/// Tools count from the set's own numbers, from 0 or from 1, and the file does not say which. The numbering
/// that best agrees with the labels is taken.
Naming name_numbers(const Contender& contender, const Dataset& dataset) {
    const auto votes = votes_of(contender, dataset.classes.size());
    std::map<int, std::string> from_zero;
    std::map<int, std::string> from_one;
    for (const auto& [number, name] : dataset.class_numbers) {
        from_zero.emplace(static_cast<int>(from_zero.size()), name);
        from_one.emplace(static_cast<int>(from_zero.size()), name);
    }
    Naming best;
    double most = -1;
    for (const auto& [numbers, method] : {std::pair{dataset.class_numbers, "by the set's own numbers"},
                                          {from_one, "counting the set's classes from 1"},
                                          {from_zero, "counting the set's classes from 0"}}) {
        Naming naming{.method = method};
        double agreement = 0;
        for (std::size_t i = 0; i < contender.classes.size(); ++i) {
            const auto named = numbers.find(
                static_cast<int>(std::clamp(number(contender.classes[i], "category_id"), -1.0, 1e9)));
            if (named == numbers.end()) break;
            naming.names.push_back(named->second);
            if (const int id = index_of(dataset.classes, named->second); id >= 0) agreement += votes[i][id];
        }
        if (naming.names.size() < contender.classes.size() || agreement <= most) continue;
        most = agreement;
        best = naming;
    }
    if (most >= 0) return best;

    // The set has no numbers, or none that fit: each number is the class that it mostly lands on.
    const std::vector<int> assigned = best_assignment(votes);
    best.method = "by the labels that each number mostly lands on";
    for (std::size_t i = 0; i < assigned.size(); ++i) {
        const bool only_choice = assigned.size() == 1 && dataset.classes.size() == 1;
        best.names.push_back(assigned[i] >= 0 || only_choice ? dataset.classes[std::max(assigned[i], 0)]
                                                             : contender.classes[i]);
    }
    return best;
}

void renumber(Detection& detection, const std::vector<int>& ids) {
    detection.class_id = ids[detection.class_id];
    std::vector<double> scores;
    for (std::size_t i = 0; i < detection.class_scores.size(); ++i) {
        scores.resize(std::max<std::size_t>(scores.size(), ids[i] + 1));
        scores[ids[i]] = std::max(scores[ids[i]], detection.class_scores[i]);
    }
    detection.class_scores = std::move(scores);
}

}  // namespace

void match_classes(Contender& contender, const Dataset& dataset, bool any_class,
                   std::vector<std::string>& classes, std::vector<std::string>& notes) {
    if (contender.classes.size() + dataset.classes.size() > most_classes) {
        throw Error(fmt::format("{}: together with the set it has more than {} classes", contender.name,
                                most_classes));
    }
    Naming naming =
        contender.numbered_classes ? name_numbers(contender, dataset) : Naming{contender.classes, "by name"};
    std::vector<int> ids;
    std::vector<std::string> pairs;
    bool shared = naming.names.empty();
    for (std::size_t i = 0; i < naming.names.size(); ++i) {
        std::string& name = naming.names[i];
        if (name.empty()) name = dataset.classes.size() == 1 ? dataset.classes[0] : "object";
        if (index_of(classes, name) < 0) classes.push_back(name);
        ids.push_back(index_of(classes, name));
        const bool known = ids.back() < std::ssize(dataset.classes);
        shared = shared || known;
        pairs.push_back(
            fmt::format("{} = {}", contender.classes[i], known ? classes[ids.back()] : "none of the set's"));
    }
    if (!shared && !any_class) {
        throw Error(fmt::format(
            "{} has the classes {}, and the set has {}; use MatchRule::any_class to score regardless of "
            "class",
            contender.name, fmt::join(contender.classes, ", "), fmt::join(dataset.classes, ", ")));
    }
    if (!any_class && !pairs.empty()) {
        notes.push_back(
            fmt::format("{}: classes matched {}: {}", contender.name, naming.method, fmt::join(pairs, ", ")));
        for (int id = 0; id < std::ssize(dataset.classes); ++id) {
            if (std::ranges::find(ids, id) != ids.end()) continue;
            notes.push_back(
                fmt::format("{} has no class {}, so all of those count as missed; MatchRule::any_class "
                            "scores regardless of class",
                            contender.name, classes[id]));
        }
    }
    for (std::vector<Sample>* samples : {&contender.scored, &contender.tuning}) {
        for (Sample& sample : *samples) {
            for (Detection& prediction : sample.predictions) renumber(prediction, ids);
        }
    }
}

}  // namespace circledet
