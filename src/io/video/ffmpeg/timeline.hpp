#pragma once

#include <algorithm>
#include <optional>

namespace circledet::ffmpeg {

/// Turns the time stamps of frames into the times that a player shows: from the start, and always rising.
/// All are in seconds.
class Timeline {
public:
    /// `start` is the first stamp of any stream, if known. Where recordings are `spliceable`, a long leap
    /// forward is another recording's clock, and not a pause.
    Timeline(std::optional<double> start, double frame_seconds, bool spliceable)
        : start_(start), frame_seconds_(frame_seconds), spliceable_(spliceable) {}

    double advance(std::optional<double> stamp) {
        const double due = last_ ? *last_ + frame_seconds_ : 0;
        if (stamp && !last_stamp_) {
            const double lead = *stamp - start_.value_or(*stamp);
            offset_ = (lead > priming_seconds && !last_ ? lead : due) - *stamp;
        } else if (stamp && last_stamp_) {
            const double step = *stamp - *last_stamp_;
            if (step < 0 || (spliceable_ && step > leap_seconds + frame_seconds_)) offset_ = due - *stamp;
        }
        if (stamp) last_stamp_ = stamp;
        const double time = stamp ? *stamp + offset_ : due;
        last_ = last_ ? std::max(time, *last_ + tick) : time;
        return *last_;
    }

    [[nodiscard]] double now() const { return last_.value_or(0); }

private:
    /// Sound starts a little before the picture in most files, to prime its decoder.
    static constexpr double priming_seconds = 0.1;
    static constexpr double leap_seconds = 10;
    static constexpr double tick = 1e-4;

    std::optional<double> start_;
    double frame_seconds_;
    bool spliceable_;
    double offset_ = 0;
    std::optional<double> last_stamp_;
    std::optional<double> last_;
};

}  // namespace circledet::ffmpeg
