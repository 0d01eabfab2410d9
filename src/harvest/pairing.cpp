#include "harvest/pairing.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include <opencv2/core.hpp>

#include "base/assignment.hpp"

namespace circledet {
namespace {

constexpr std::size_t sample_size = 32;
/// Of the logarithm of the radius, among unrelated fruit.
constexpr double radius_deviation = 0.35;

/// An established track outbids a stray one beside it, or the two would take turns. The longer one has been
/// missing, the less likely it is to come back in just this frame.
double standing(const Track& track) {
    const double established = 0.2 * static_cast<double>(std::min(track.tally.hits(), 10LL));
    if (track.missed == 0) return 1 + established;
    return established / track.missed - 0.4 * std::log(std::min(track.missed, 10));
}

/// Student's t: detectors and plants both stray further than a Gaussian allows.
double log_density(const Estimate& seen, const Estimate& expected) {
    constexpr double freedom = 24;
    const cv::Matx22d spread = seen.spread + expected.spread;
    return -(freedom / 2 + 1) * std::log1p(surprise(seen.at - expected.at, spread) / freedom) -
           std::log(2 * std::numbers::pi * std::sqrt(cv::determinant(spread)));
}

/// `error` is that of the radius's logarithm.
double size_evidence(double error, double variance) {
    return -2.5 * std::log1p(square(error) / variance / 4) +
           0.5 * std::log1p(square(radius_deviation) / variance);
}

/// It matters only where both might be mistaken for their neighbours.
bool may_share_a_truss(const CircleFilter& a, const CircleFilter& b) {
    const auto is_vague = [](const CircleFilter& each) {
        return cv::trace(each.belief().centre.spread) > square(0.3 * each.circle().radius);
    };
    return std::abs(a.belief().log_radius - b.belief().log_radius) < 0.3 && is_vague(a) &&
           cv::norm(a.centre() - b.centre()) < 5 * a.circle().radius && is_vague(b);
}

}  // namespace

Pairing::Pairing(const std::vector<Track>& tracks, const std::vector<Observation>& observations)
    : tracks_(&tracks),
      observations_(&observations),
      place_in_sample_(observations.size(), -1),
      weights_(tracks.size()) {
    for (std::size_t i = 0; i < observations.size(); ++i) {
        if (observations[i].strong) sample_.push_back(i);
    }
    // Fruit hangs in trusses, so where one is expected, others are about twice as dense as over the frame.
    log_density_ = std::log(2.0 * static_cast<double>(sample_.size() + 1));
    std::ranges::stable_sort(sample_, std::greater{},
                             [&](std::size_t i) { return observations[i].score * observations[i].whole; });
    sample_.resize(std::min(sample_.size(), sample_size));
    for (int place = 0; const std::size_t i : sample_) place_in_sample_[i] = place++;
}

double Pairing::weight(std::size_t track, std::size_t observation) const {
    const Track& own = tracks()[track];
    const Look& look = observations()[observation].look;
    const double likeness = own.last_look.likeness(look);
    return std::exp(own.missed > 0 ? std::max(likeness, own.best_look.likeness(look)) : likeness);
}

double Pairing::resemblance(std::size_t track, std::size_t observation) const {
    std::vector<double>& weights = weights_[track];
    if (weights.empty()) {
        for (const std::size_t i : sample_) weights.push_back(weight(track, i));
        weights.push_back(std::reduce(weights.begin(), weights.end()));
    }
    // It is held against the track's likeness to the others, and to a few imagined ones where those are few.
    constexpr double imagined = 3;
    const int place = place_in_sample_[observation];
    const double own = place < 0 ? weight(track, observation) : weights[place];
    const double others = weights.back() - (place < 0 ? 0 : own) + imagined;
    const double count = static_cast<double>(sample_.size()) - (place < 0 ? 0 : 1) + imagined;
    // A leaf or the frame's edge can spoil the look of the right fruit, and a stranger can look the very
    // same.
    const double complete =
        std::min(tracks()[track].last_look.completeness(), observations()[observation].look.completeness());
    const double spoilt = 0.3 + 1.5 * (1 - complete);
    constexpr double twins = 0.007;
    return std::log(spoilt + 1 / (others / (own * count) + twins));
}

double Pairing::evidence(std::size_t track, const UncertainCircle& expected, std::size_t observation) const {
    const UncertainCircle& seen = observations()[observation].circle;
    const cv::Vec2d error = seen.centre.at - expected.centre.at;
    const cv::Matx22d spread =
        expected.centre.spread + seen.centre.spread + round_spread(0.25 * observations()[observation].radius);
    constexpr double gate = 50;
    // Most pairs end at the first test, which is the cheaper.
    if (error.dot(error) > gate * cv::trace(spread) || !(surprise(error, spread) < gate)) return impossible;
    const double growth = seen.log_radius - expected.log_radius;
    const double variance = expected.radius_variance + seen.radius_variance;
    const double looks = resemblance(track, observation);
    const double whole = log_density(seen.centre, expected.centre) + size_evidence(growth, variance) + looks;
    const double radius = std::exp(std::max(expected.log_radius, seen.log_radius));
    if (cv::trace(expected.centre.spread) > square(0.7 * radius)) return whole - log_density_;
    // Where a leaf hides some of a fruit, detectors and people often circle the rest: a smaller circle,
    // anywhere in the fruit's, that looks like nothing seen before.
    const double part =
        std::log(0.3) +
        log_density({seen.centre.at, round_spread(std::min(0.55, 0.1 + 2 * std::abs(growth)) * radius)},
                    expected.centre) +
        size_evidence(std::abs(growth) - 0.2, square(0.22)) + std::max(looks, -0.3);
    return std::max(whole, part) - log_density_;
}

std::vector<Pairing::Options> Pairing::options(double renewal) const {
    // The less of the view is new, the less likely is a new fruit, but for at its edge. Weak detections are
    // mostly no fruit at all.
    const double against_new = -std::log(std::min(1.0, 0.1 + 1.5 * renewal));
    const auto prior = [&](const Observation& seen) {
        if (!seen.strong) return -2.0;
        return seen.whole < 1 ? 0 : against_new;
    };
    std::vector<Options> rows;
    for (std::size_t t = 0; t < tracks().size(); ++t) {
        const UncertainCircle expected = tracks()[t].filter.belief();
        Options row{t};
        for (std::size_t i = 0; i < observations().size(); ++i) {
            const double odds = prior(observations()[i]) + standing(tracks()[t]) + evidence(t, expected, i);
            if (odds > -4) row.odds.emplace_back(i, odds);
        }
        // In a crowd the rest would cost much, and change little.
        constexpr std::size_t most = 8;
        std::ranges::stable_sort(row.odds, std::greater{}, &std::pair<std::size_t, double>::second);
        row.odds.resize(std::min(most, row.odds.size()));
        if (!row.odds.empty()) rows.push_back(std::move(row));
    }
    return rows;
}

std::vector<int> Pairing::assign(double renewal) const {
    const std::vector<Options> rows = options(renewal);
    std::vector chosen(observations().size(), -1);
    std::vector gains(rows.size(), std::vector<double>(chosen.size()));
    for (std::size_t r = 0; r < rows.size(); ++r) {
        for (const auto& [i, odds] : rows[r].odds) gains[r][i] = odds;
        std::vector<const Options*> neighbours;
        for (const Options& other : rows) {
            if (&other != &rows[r] &&
                may_share_a_truss(tracks()[rows[r].track].filter, tracks()[other.track].filter))
                neighbours.push_back(&other);
        }
        // Each pair of neighbours speaks twice, and several say much the same.
        const double share = 0.7 / std::sqrt(static_cast<double>(neighbours.size()));
        for (const Options* neighbour : neighbours) {
            for (const auto& [i, odds] : rows[r].odds) gains[r][i] += share * support(rows[r], i, *neighbour);
        }
    }
    for (std::size_t r = 0; const int column : best_assignment(gains)) {
        if (column >= 0) chosen[column] = static_cast<int>(rows[r].track);
        ++r;
    }
    return chosen;
}

/// Fruit of one truss are at one depth, and stray from their expected places together. This is the evidence
/// for a pair from whether it leads a neighbour to an observation, as one step of belief propagation.
double Pairing::support(const Options& own, std::size_t observation, const Options& neighbour) const {
    const Estimate here = tracks()[own.track].filter.belief().centre;
    const Estimate there = tracks()[neighbour.track].filter.belief().centre;
    const Estimate& seen = observations()[observation].circle.centre;
    const double own_variance = cv::trace(here.spread + seen.spread);
    const double pull = 0.97 * std::min(cv::trace(here.spread), cv::trace(there.spread)) / own_variance;
    const Estimate led{there.at + pull * (seen.at - here.at),
                       there.spread * (1 - square(pull) * own_variance / cv::trace(there.spread)) +
                           seen.spread * square(pull)};
    double alone = 1;
    double together = 1;
    for (const auto& [i, odds] : neighbour.odds) {
        const Estimate& other = observations()[i].circle.centre;
        alone += std::exp(odds);
        if (i != observation)
            together += std::exp(odds + log_density(other, led) - log_density(other, there));
    }
    constexpr double same_truss = 0.8;
    return std::log(1 - same_truss + same_truss * together / alone);
}

}  // namespace circledet
