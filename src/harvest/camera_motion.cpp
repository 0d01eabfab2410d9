#include "harvest/camera_motion.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <opencv2/core.hpp>

// Each trial starts from a guess at the motion, and from one pair of a track and an observation. It then
// pairs the other tracks, nearest first, and each pair narrows the motion for the next. The evidence of the
// pairs, each taken before it is known, adds up to that of the trial, so a loose guess pays for its
// looseness.

namespace circledet {
namespace {

using Basis = CameraMotion::Basis;

constexpr int most_trials = 12;
constexpr std::size_t most_tracks = 64;
constexpr double evidence_of_another_view = -5;

using Guess = CameraMotion;

struct Seed {
    double evidence = Pairing::impossible;
    const Guess* guess = nullptr;
    std::size_t track = 0;
    std::size_t observation = 0;
};

struct Trial {
    Guess result;
    std::vector<int> chosen;  ///< Each observation's track, or -1.
    int pairs = 0;
};

std::vector<Guess> guesses_from(const std::vector<MovingLayer>& layers, const Motion& usual) {
    std::vector<Guess> guesses;
    guesses.reserve(layers.size() + 3);
    // Landmarks that agree are far from independent, so their evidence grows slowly.
    for (const MovingLayer& layer : layers)
        guesses.push_back({layer.motion, Basis::measured, 3 * std::log(layer.landmarks / 4)});
    guesses.push_back({usual, Basis::assumed, -1.5});
    guesses.push_back({Motion::about({}, 0.01, 0.01), Basis::assumed, -2});
    guesses.push_back({Motion::about({}, 0.3, 0.1), Basis::assumed, -3});
    return guesses;
}

/// The logarithm of the chance that so many are found and missed, at an unknown rate of about three in four.
double coverage(int found, int missed) {
    double sum = 0;
    for (int i = 0; i < found; ++i) sum += std::log((3.0 + i) / (4.0 + i));
    for (int i = 0; i < missed; ++i) sum += std::log((1.0 + i) / (4.0 + found + i));
    return sum;
}

UncertainCircle expectation(const CircleFilter& filter, const Motion& motion) {
    UncertainCircle expected = filter.after(motion);
    expected.centre.spread += motion.carry(filter.centre(), filter.nearness()).spread;
    expected.radius_variance += motion.spread(Motion::zoom, Motion::zoom);
    return expected;
}

class Search {
public:
    Search(const Pairing& pairing, const View& view) : pairing_(&pairing), view_(view) {
        for (std::size_t t = 0; t < pairing.tracks().size(); ++t) tracks_.push_back(t);
        // Those that were just seen come first, and then those nearest to the view.
        std::ranges::stable_sort(tracks_, {}, [&](std::size_t t) {
            const Track& track = pairing.tracks()[t];
            return std::pair(track.missed > 0, track.missed > 0 ? -view.margin(track.filter.centre())
                                                                : -track.history.record().last.score);
        });
        tracks_.resize(std::min(tracks_.size(), most_tracks));
    }

    /// For each guess and observation, the likeliest track; best first.
    [[nodiscard]] std::vector<Seed> seeds(const Guess& guess) const {
        const std::vector<std::size_t>& sample = pairing_->sample();
        std::vector<Seed> seeds(sample.size());
        for (const std::size_t t : tracks_) {
            const UncertainCircle expected = expectation(pairing_->tracks()[t].filter, guess.motion);
            for (std::size_t i = 0; i < sample.size(); ++i) {
                const double evidence = pairing_->evidence(t, expected, sample[i]);
                if (evidence > seeds[i].evidence) seeds[i] = {evidence, &guess, t, sample[i]};
            }
        }
        std::erase_if(seeds, [](const Seed& seed) { return seed.evidence < -3; });
        for (Seed& seed : seeds) seed.evidence += guess.evidence;
        return seeds;
    }

    [[nodiscard]] Trial without_pairs(const Guess& guess) const {
        Trial trial{guess, std::vector(pairing_->observations().size(), -1)};
        trial.result.evidence += coverage_of(trial);
        return trial;
    }

    [[nodiscard]] Trial grow(const Seed& seed) const {
        Trial trial{*seed.guess, std::vector(pairing_->observations().size(), -1)};
        trial.result.basis = Basis::measured;
        pair(trial, seed.track, seed.observation, 1);
        trial.result.evidence = seed.evidence;
        const cv::Vec2d start = pairing_->tracks()[seed.track].filter.centre();
        std::vector<std::pair<double, std::size_t>> order;
        for (const std::size_t t : tracks_) {
            const Estimate own = pairing_->tracks()[t].filter.belief().centre;
            if (t != seed.track)
                order.emplace_back(cv::norm(own.at - start) + 10 * std::sqrt(cv::trace(own.spread)), t);
        }
        std::ranges::sort(order);
        for (const auto& [distance, t] : order) extend(trial, t);
        trial.result.evidence += coverage_of(trial);
        return trial;
    }

private:
    void extend(Trial& trial, std::size_t track) const {
        const UncertainCircle expected = expectation(pairing_->tracks()[track].filter, trial.result.motion);
        constexpr double unpaired = -1;
        double most = unpaired;
        double all = std::exp(unpaired);
        std::optional<std::size_t> best;
        for (const std::size_t i : pairing_->sample()) {
            const double evidence =
                trial.chosen[i] < 0 ? pairing_->evidence(track, expected, i) : Pairing::impossible;
            if (evidence <= unpaired) continue;
            all += std::exp(evidence);
            if (evidence > most) best = i;
            most = std::max(most, evidence);
        }
        if (!best) return;
        pair(trial, track, *best, std::exp(most) / all);
        trial.result.evidence += most;
    }

    /// A pair that is in doubt, or far off, moves the motion less.
    void pair(Trial& trial, std::size_t track, std::size_t observation, double certainty) const {
        const CircleFilter& filter = pairing_->tracks()[track].filter;
        Motion& motion = trial.result.motion;
        const Estimate& seen = pairing_->observations()[observation].circle.centre;
        const Estimate shared = motion.carry(filter.centre(), filter.nearness());
        const cv::Matx22d own = filter.after(motion).centre.spread + seen.spread;
        const double doubt =
            std::max(1.0, (4 + surprise(seen.at - shared.at, own + shared.spread)) / 6) / certainty;
        motion.observe(filter.centre(), filter.nearness(),
                       {seen.at, own * doubt + shared.spread * (doubt - 1)});
        trial.chosen[observation] = static_cast<int>(track);
        ++trial.pairs;
    }

    /// Where the two views overlap, most fruit of the one should be in the other.
    [[nodiscard]] double coverage_of(const Trial& trial) const {
        const Motion& motion = trial.result.motion;
        int unexplained = 0;
        for (const std::size_t i : pairing_->sample()) {
            const cv::Vec2d at = pairing_->observations()[i].circle.centre.at;
            unexplained += trial.chosen[i] < 0 && view_.margin(2 * at - motion.moved(at)) > 0 ? 1 : 0;
        }
        int missing = 0;
        for (const std::size_t t : tracks_) {
            const Track& track = pairing_->tracks()[t];
            if (track.missed > 0 ||
                std::ranges::find(trial.chosen, static_cast<int>(t)) != trial.chosen.end())
                continue;
            missing += view_.margin(motion.moved(track.filter.centre(), track.filter.nearness())) > 0 ? 1 : 0;
        }
        // Each misfit shows in both counts, and the sample leaves some observations out.
        return coverage(trial.pairs, std::min(unexplained, missing));
    }

    const Pairing* pairing_;
    View view_;
    std::vector<std::size_t> tracks_;
};

CameraMotion find_motion(const Pairing& pairing, const View& view, const std::vector<MovingLayer>& layers,
                         const Motion& usual) {
    const std::vector<Guess> guesses = guesses_from(layers, usual);
    const Search search(pairing, view);
    Trial best{{usual, Basis::lost, evidence_of_another_view}};
    const auto consider = [&](Trial trial) {
        if (trial.result.evidence > best.result.evidence) best = std::move(trial);
    };
    const auto is_settled = [&] {
        return best.pairs > 0 && 4 * best.pairs >= 3 * std::ssize(pairing.sample());
    };

    std::vector<Seed> seeds;
    for (const Guess& guess : guesses) {
        if (is_settled()) break;
        consider(search.without_pairs(guess));
        const std::vector<Seed> own = search.seeds(guess);
        seeds.insert(seeds.end(), own.begin(), own.end());
        // At a camera's rate the first seed of the first guess mostly settles it.
        if (&guess == guesses.data() && !layers.empty() && !own.empty())
            consider(search.grow(std::ranges::max(own, {}, &Seed::evidence)));
    }
    std::ranges::stable_sort(seeds, std::greater{}, &Seed::evidence);
    for (int trials = 0; trials < most_trials && !seeds.empty() && !is_settled(); ++trials) {
        Trial trial = search.grow(seeds.front());
        std::erase_if(seeds, [&, guess = seeds.front().guess](const Seed& seed) {
            return seed.guess == guess && std::cmp_equal(trial.chosen[seed.observation], seed.track);
        });
        consider(std::move(trial));
    }
    return best.result;
}

}  // namespace

CameraMotion measure_motion(const Pairing& pairing, const View& view, const Landmarks& before,
                            const Landmarks& now, const Motion& usual) {
    constexpr double convincing = 4;
    const std::vector<Flow> flows = now.flow_from(before);
    CameraMotion plain = find_motion(pairing, view, layers_of(flows), usual);
    if (plain.evidence >= convincing) return plain;
    const std::vector<Flow> jolted = now.flow_after_a_jolt(before);
    if (jolted.size() <= flows.size()) return plain;
    return std::max(plain, find_motion(pairing, view, layers_of(jolted), usual),
                    [](const CameraMotion& a, const CameraMotion& b) { return a.evidence < b.evidence; });
}

}  // namespace circledet
