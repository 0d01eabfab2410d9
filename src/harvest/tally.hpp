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

    /// A score a little under the threshold is a doubt. One far under it is more often a leaf or blur, and
    /// one of a fruit that the frame cuts says nothing. `if_sharp` is the score with allowance for a smear.
    void add_sighting(double score, double if_sharp, bool cut, const TrackOptions& options) {
        hits_ += if_sharp >= options.threshold ? 1 : 0;
        unaided_hits_ += score >= options.threshold ? 1 : 0;
        sure_hits_ += score >= options.threshold + (1 - options.threshold) / 3 ? 1 : 0;
        if (if_sharp < options.threshold && !cut) doubts_ += score >= 0.7 * options.threshold ? 1 : 0.2;
    }

    /// Over many frames any doubtful thing reaches the threshold now and then. So a fruit needs as many hits
    /// as doubts; or to have been plain to see, whatever hides it later. Among many frames some are sharp,
    /// so there the allowance for smear cannot make a fruit by itself.
    [[nodiscard]] bool is_convincing(const TrackOptions& options, long long frames) const {
        const long long needed =
            std::min<long long>(options.min_hits, hurried_ ? std::max(1LL, chances_ / 2) : frames);
        const long long evidence = hurried_ ? hits_ + sure_hits_ : hits_;
        return sure_hits_ >= options.min_hits ||
               ((hurried_ ? evidence : unaided_hits_) >= needed && static_cast<double>(evidence) >= doubts_);
    }

    [[nodiscard]] bool was_ever_sure() const { return sure_hits_ > 0; }
    [[nodiscard]] long long hits() const { return hits_; }

private:
    long long chances_ = 0;
    long long hits_ = 0;
    long long unaided_hits_ = 0;
    long long sure_hits_ = 0;
    double doubts_ = 0;
    bool hurried_ = false;
};

}  // namespace circledet
