#include "detect/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "detect/scales.hpp"
#include "detect/tiles.hpp"
#include "geometry/circle_index.hpp"

namespace circledet {
namespace {

/// Scales disagree a little on an object's size, so this is under the usual 0.5.
constexpr double same_object_iou = 0.4;

/// Scores are averaged as fourth powers. A plain mean ranks as well, but lies lower than the score of a
/// single pass, for which the model's threshold was chosen.
constexpr double score_power = 4;

/// How well a scale sees an object of this radius, up to 1. It is never 0: some scale has to answer, and
/// a speck that no scale sees well is then doubted by all of them.
double visibility(double radius, double scale) {
    const double diameter = 2 * radius * scale;
    const double rising = std::log(diameter / smallest_seen) / std::log(smallest_clear / smallest_seen);
    const double falling = std::log(largest_seen / diameter) / std::log(largest_seen / largest_clear);
    return std::clamp(std::min(rising, falling), 0.02, 1.0);
}

struct Vote {
    const Detection* detection = nullptr;
    double scale = 1;
    double weight = 0;
};

bool has_vote_from(const std::vector<Vote>& votes, double scale) {
    return std::ranges::find(votes, scale, &Vote::scale) != votes.end();
}

/// The votes for each object: at most one from a scale, the weightiest first.
std::vector<std::vector<Vote>> group_votes(const std::vector<ScaleResult>& results, double lowest) {
    std::vector<Vote> votes;
    for (const auto& [scale, found, covers] : results) {
        for (const Detection& each : found)
            votes.push_back({&each, scale, each.score * visibility(each.circle.radius, scale)});
    }
    std::ranges::stable_sort(votes, std::greater{}, &Vote::weight);

    std::vector<std::vector<Vote>> groups;
    CircleIndex leaders;
    for (const Vote& vote : votes) {
        const Circle& circle = vote.detection->circle;
        std::size_t nearest = groups.size();
        if (vote.detection->score >= lowest) {
            double best_iou = same_object_iou;
            for (const std::size_t i : leaders.candidates(circle, same_object_iou)) {
                const double iou = circle_iou(groups[i].front().detection->circle, circle);
                if (iou <= best_iou || has_vote_from(groups[i], vote.scale)) continue;
                best_iou = iou;
                nearest = i;
            }
            if (nearest == groups.size()) leaders.insert(circle, nearest);
        }
        if (nearest == groups.size()) groups.emplace_back();
        groups[nearest].push_back(vote);
    }
    return groups;
}

/// The weighted mean of the circles, the boxes and the classes' scores.
Detection mean_of(const std::vector<Vote>& votes) {
    double total = 0;
    for (const Vote& vote : votes) total += vote.weight;
    Detection mean = *votes.front().detection;
    if (total <= 0) return mean;
    const auto average = [&](const auto& value_of) {
        double sum = 0;
        for (const Vote& vote : votes) sum += vote.weight * value_of(*vote.detection);
        return sum / total;
    };
    for (double Circle::* field : {&Circle::x, &Circle::y, &Circle::radius})
        mean.circle.*field = average([&](const Detection& each) { return each.circle.*field; });
    for (double Box::* field : {&Box::x0, &Box::y0, &Box::x1, &Box::y1}) {
        if (mean.box) *mean.box.*field = average([&](const Detection& each) { return *each.box.*field; });
    }
    for (std::size_t c = 0; c < mean.class_scores.size(); ++c)
        mean.class_scores[c] = average([&](const Detection& each) { return each.class_scores[c]; });
    return mean;
}

double agreed_score(const std::vector<Vote>& votes, const Circle& circle,
                    const std::vector<ScaleResult>& results) {
    const double radius = circle.radius;
    double sum = 0;
    for (const Vote& vote : votes)
        sum += visibility(radius, vote.scale) * std::pow(vote.detection->score, score_power);
    double total = 0;
    for (const ScaleResult& result : results) {
        if (!result.covers || result.covers(circle) || has_vote_from(votes, result.scale))
            total += visibility(radius, result.scale);
    }
    return std::pow(sum / total, 1 / score_power);
}

/// The likeliest class takes the score, and the others keep their ratios to it.
void set_score(Detection& detection, double score) {
    detection.score = score;
    if (detection.class_scores.empty()) return;
    const auto winner = std::ranges::max_element(detection.class_scores);
    detection.class_id = static_cast<int>(winner - detection.class_scores.begin());
    if (const double best = *winner; best > 0) {
        for (double& each : detection.class_scores) each = score * (each / best);
    }
}

}  // namespace

std::vector<Detection> merge_scales(const std::vector<ScaleResult>& results, double threshold) {
    std::vector<TiledDetection> merged;
    for (const std::vector<Vote>& votes : group_votes(results, lowest_vote(threshold))) {
        Detection detection = mean_of(votes);
        set_score(detection, agreed_score(votes, detection.circle, results));
        // A scale is as blind to an object over `largest_seen` as a tile is to one of half its side.
        merged.push_back({std::move(detection), static_cast<int>(2 * largest_seen / votes.front().scale)});
    }
    return without_fragments(merged, threshold);
}

void allow_for_smallness(std::vector<Detection>& found, double scale) {
    constexpr double most_odds = 1.6;
    for (Detection& each : found) {
        if (2 * each.circle.radius * scale >= smallest_clear) continue;
        const double raised = each.score * std::pow(most_odds, 1 - visibility(each.circle.radius, scale));
        set_score(each, raised / (raised + 1 - each.score));
    }
}

}  // namespace circledet
