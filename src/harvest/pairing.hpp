#pragma once

#include <cstddef>
#include <vector>

#include "harvest/track.hpp"

namespace circledet {

/// Weighs which observation is which track. Evidence is the logarithm of a likelihood ratio: for the same
/// fruit, against another that happens to be there.
class Pairing {
public:
    /// Both must outlive it.
    Pairing(const std::vector<Track>& tracks, const std::vector<Observation>& observations);

    [[nodiscard]] const std::vector<Track>& tracks() const { return *tracks_; }
    [[nodiscard]] const std::vector<Observation>& observations() const { return *observations_; }
    /// The strongest observations, few enough to hold against every track.
    [[nodiscard]] const std::vector<std::size_t>& sample() const { return sample_; }

    /// From their looks alone. Where all fruit look the same it is zero.
    [[nodiscard]] double resemblance(std::size_t track, std::size_t observation) const;
    /// From their looks, and from where and how large the track is expected.
    [[nodiscard]] double evidence(std::size_t track, const UncertainCircle& expected,
                                  std::size_t observation) const;

    /// Each observation's track, or -1, once the tracks' filters have been moved to this frame. `renewal` is
    /// the share of the view that is new.
    [[nodiscard]] std::vector<int> assign(double renewal) const;

    static constexpr double impossible = -100;

private:
    [[nodiscard]] double weight(std::size_t track, std::size_t observation) const;
    /// A track, and its odds of being each observation that it may be.
    struct Options {
        std::size_t track = 0;
        std::vector<std::pair<std::size_t, double>> odds;
    };

    [[nodiscard]] double support(const Options& own, std::size_t observation, const Options& neighbour) const;
    [[nodiscard]] std::vector<Options> options(double renewal) const;

    const std::vector<Track>* tracks_;
    const std::vector<Observation>* observations_;
    std::vector<std::size_t> sample_;
    std::vector<int> place_in_sample_;
    double log_density_;
    /// For each track, once it is needed: weight() with each of the sample, and then their sum.
    mutable std::vector<std::vector<double>> weights_;
};

}  // namespace circledet
