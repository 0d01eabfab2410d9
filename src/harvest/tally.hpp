#pragma once

#include <algorithm>

#include "circledet/tracker.hpp"

namespace circledet {

/// The evidence that a track is a fruit, and no false alarm.
class Tally {
public:
    /// A frame had its place in view, whether or not it was found there. `hurried` frames are so far apart
    /// that only a few show any one fruit.
    void add_chance(bool hurried) {
        ++chances_;
        hurried_ = hurried_ || hurried;
    }
    /// The step that took it out of view.
    void leave(bool hurried) { hurried_ = hurried_ || hurried; }

    /// A low score says nothing against a fruit that the frame cuts.
    void add_sighting(double score, bool cut, const TrackOptions& options) {
        const bool hit = score >= options.threshold;
        const bool doubt = !hit && !cut;
        hits_ += hit ? 1 : 0;
        sure_hits_ += score >= options.threshold + (1 - options.threshold) / 3 ? 1 : 0;
        doubts_ += doubt ? 1 : 0;
        lead_ = std::max(0LL, lead_ + (hit ? 1 : 0) - (doubt ? 1 : 0));
        proven_ = proven_ || sure_hits_ >= options.min_hits || lead_ >= 2LL * options.min_hits;
    }

    /// Over many frames any doubtful thing reaches the threshold now and then. So a fruit must do so in two
    /// fifths of its sightings; or have been plain to see for a while, whatever hides it later.
    [[nodiscard]] bool is_convincing(const TrackOptions& options, long long frames) const {
        const long long needed =
            std::min<long long>(options.min_hits, hurried_ ? std::max(1LL, chances_ / 2) : frames);
        const long long evidence = hurried_ ? hits_ + sure_hits_ : hits_;
        return proven_ || (evidence >= needed && 3 * evidence >= 2 * doubts_);
    }

    [[nodiscard]] bool was_ever_sure() const { return sure_hits_ > 0; }
    [[nodiscard]] long long hits() const { return hits_; }

private:
    long long chances_ = 0;
    long long hits_ = 0;
    long long sure_hits_ = 0;
    long long doubts_ = 0;
    long long lead_ = 0;  ///< Of hits over doubts, in the best stretch that ends now.
    bool proven_ = false;
    bool hurried_ = false;
};

}  // namespace circledet
