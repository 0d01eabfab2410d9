#include "circledet/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include <opencv2/core.hpp>

#include "base/statistics.hpp"
#include "detect/network_input.hpp"
#include "harvest/camera_motion.hpp"
#include "harvest/smear.hpp"

namespace circledet {
namespace {

using Basis = CameraMotion::Basis;

/// From this stride on, fewer than ten frames show a fruit.
constexpr double hurried_stride = 0.1;
/// The frames after one that shows nothing are held against the last that did, for up to this many.
constexpr int most_passed_over = 10;

double share_inside(const Circle& circle, cv::Size frame) {
    const Box square = bounding_square(circle);
    return ratio(intersection(square, {0, 0, 1.0 * frame.width, 1.0 * frame.height}).area(), square.area());
}

/// `size` is that of the image whose pixels the detection is in, and `smear` is in the frame's pixels.
Observation observe(const cv::Mat& frame, double smear, cv::Size size, const Detection& detection,
                    double threshold) {
    const Circle& given = detection.circle;
    if (!(given.radius >= 0 && std::abs(given.x) + std::abs(given.y) + given.radius < 1e9) ||
        !std::isfinite(detection.score))
        throw Error("a detection to track needs a finite circle and score, and no negative radius");
    const View view(size);
    const Circle circle = view.from_pixels({given.x, given.y, std::max(given.radius, 0.5)});
    const double pixel = view.from_pixels({0, 0, 1}).radius;
    const Circle in_frame = View(frame.size()).to_pixels(circle);
    const double score = score_if_sharp(detection.score, 2 * in_frame.radius, smear);
    const bool strong = score >= threshold;
    const double whole = share_inside(given, size);
    // In radii. The circle of a fruit that is partly hidden, or cut by the frame, is a guess.
    const double error = (strong ? 0.08 : 0.2) + (view.margin(centre_of(circle)) < circle.radius ? 0.15 : 0) +
                         0.5 * pixel / circle.radius;
    return {{{centre_of(circle), round_spread(error * circle.radius)},
             std::log(circle.radius),
             square(0.8 * error)},
            Look(frame, in_frame),
            circle.radius,
            score,
            strong,
            whole};
}

struct RunningCounts {
    std::map<int, int> by_class;
    std::map<RipenessStage, int> by_stage;

    void add(const FruitRecord& record) {
        if (!record.counted) return;
        ++by_class[record.class_id];
        if (record.stage) ++by_stage[*record.stage];
    }
};

}  // namespace

class Tracker::State {
public:
    explicit State(const TrackOptions& options) : options_(options) {}

    /// Returns each finding's record, if it has one.
    std::vector<std::optional<FruitRecord>> update(const cv::Mat& frame, const std::vector<Finding>& findings,
                                                   const FrameStamp& stamp) {
        check_image(frame);
        const cv::Size size = stamp.full_size.value_or(frame.size());
        if (size.empty() || !std::isfinite(stamp.time.value_or(0)))
            throw Error("a frame to track needs a finite time, and a size above 0");
        const double smear = findings.empty() ? 0 : measure_smear(frame);
        std::vector<Observation> observations;
        observations.reserve(findings.size());
        for (const Finding& each : findings)
            observations.push_back(observe(frame, smear, size, each.detection, options_.threshold));
        view_ = View(size);
        number_ = stamp.number.value_or(number_ + 1);
        ++frames_;

        const std::vector<int> chosen =
            advance(frame, observations, stamp.time.value_or(static_cast<double>(number_)));
        for (std::size_t i = 0; i < findings.size(); ++i) {
            if (chosen[i] < 0 && observations[i].strong) sizes_.meet(observations[i].circle.log_radius);
        }
        std::vector<std::optional<FruitRecord>> records(findings.size());
        for (std::size_t i = 0; i < findings.size(); ++i) {
            const Observation& seen = observations[i];
            if (chosen[i] < 0 && !seen.strong) continue;
            Track& track = chosen[i] < 0 ? start_track(seen) : tracks_[chosen[i]];
            if (chosen[i] >= 0) correct(track, seen);
            record(track, seen, findings[i], stamp.time);
            if (!track.history.is_beyond()) records[i] = track.history.record();
        }
        end_tracks(stamp.time);
        return records;
    }

    [[nodiscard]] RunningCounts counts() const {
        RunningCounts all = finished_;
        for (const Track& track : tracks_) all.add(track.history.record());
        return all;
    }

    [[nodiscard]] std::vector<FruitRecord> records() const {
        std::vector<FruitRecord> all;
        for (const Track& track : tracks_) {
            if (track.history.record().counted || !track.history.is_beyond())
                all.push_back(track.history.record());
        }
        return all;
    }

    [[nodiscard]] const std::vector<FruitRecord>& ended() const { return ended_; }

private:
    /// Moves the tracks to this frame, and returns each observation's track, or -1. `clock` is in any unit.
    std::vector<int> advance(const cv::Mat& frame, const std::vector<Observation>& observations,
                             double clock) {
        Landmarks landmarks(frame);
        const Pairing pairing(tracks_, observations);
        const double elapsed = clock - clock_;
        auto [motion, basis, evidence] =
            measure_motion(pairing, view_, landmarks_, landmarks, usual_motion(elapsed));
        for (Track& track : tracks_) ++track.unseen;
        std::vector chosen(observations.size(), -1);
        const bool blank = frames_ > 1 && basis != Basis::measured && observations.empty();
        if (blank && passed_over_++ < most_passed_over) return chosen;

        if (basis == Basis::lost) motion.widen_shift(round_spread(0.1));
        for (Track& track : tracks_) track.filter.predict(motion);
        sizes_.zoom(motion.scale(0));
        const double stride = basis == Basis::lost ? 1 : view_.stride(motion.shift());
        if (basis != Basis::lost) chosen = pairing.assign(stride);
        hurried_ = frames_ > 1 && stride > hurried_stride;
        note_chances(chosen, basis == Basis::lost);

        if (basis == Basis::lost || frames_ == 1)
            recent_.clear();
        else
            recent_.push_front(motion);
        if (std::ssize(recent_) > 2LL * std::min(options_.min_hits, 10)) recent_.pop_back();
        landmarks_ = std::move(landmarks);
        interval_ = elapsed;
        clock_ = clock;
        passed_over_ = 0;
        return chosen;
    }

    /// In another view no track had a chance to be found.
    void note_chances(const std::vector<int>& chosen, bool another_view) {
        for (Track& track : tracks_) ++track.missed;
        for (const int t : chosen) {
            if (t >= 0) tracks_[t].missed = 0;
        }
        for (Track& track : tracks_) {
            if (!another_view && (track.missed == 0 || is_in_view(track.filter.circle()))) {
                track.tally.add_chance(hurried_);
            } else if (track.missed == 1) {
                track.tally.leave(hurried_);
            }
        }
    }

    /// The camera goes on as it last did, also through frames that were dropped.
    [[nodiscard]] Motion usual_motion(double elapsed) const {
        const double intervals =
            interval_ > 0 ? std::clamp(elapsed / interval_, 0.0, 2.0 * most_passed_over) : 1;
        const cv::Vec2d shift = recent_.empty() ? cv::Vec2d() : recent_.front().shift() * intervals;
        const double error = 0.02 + 0.25 * cv::norm(shift);
        return Motion::about(shift, error, 0.6 * error);
    }

    [[nodiscard]] bool is_in_view(const Circle& circle) const {
        return view_.margin(centre_of(circle)) > circle.radius;
    }

    Track& start_track(const Observation& seen) {
        tracks_.push_back({{++last_id_, options_.max_depth_mm},
                           CircleFilter(seen.circle, sizes_.guess(seen.circle.log_radius))});
        Track& track = tracks_.back();
        track.tally.add_chance(hurried_);
        // Earlier frames that had its place in view did not find it.
        Circle before = track.filter.circle();
        for (const Motion& motion : recent_) {
            const cv::Vec2d from = 2 * centre_of(before) - motion.moved(centre_of(before));
            before = {from[0], from[1], before.radius};
            if (!is_in_view(before)) break;
            track.tally.add_chance(false);
        }
        return track;
    }

    void correct(Track& track, const Observation& seen) {
        track.filter.correct(seen.circle);
        if (track.filter.knows_nearness() && !std::exchange(track.has_taught, true))
            sizes_.learn(track.filter.belief().log_radius, track.filter.nearness());
    }

    void record(Track& track, const Observation& seen, const Finding& finding,
                std::optional<double> time) const {
        track.unseen = 0;
        track.tally.add_sighting(finding.detection.score, seen.score, seen.whole < 1, options_);
        track.history.add(finding, {number_, time, finding.detection.circle, finding.detection.score},
                          view_.to_pixels(track.filter.circle()), seen.whole);
        track.history.set_counted(track.tally.is_convincing(options_, frames_));
        if (seen.strong) track.last_look = seen.look;
        if (track.history.record().best.frame == number_) track.best_look = seen.look;
    }

    void end_tracks(std::optional<double> time) {
        ended_.clear();
        for (Track& track : tracks_) track.history.set_counted(track.tally.is_convincing(options_, frames_));
        std::erase_if(tracks_, [&](const Track& track) {
            if (!is_lost(track, time)) return false;
            if (track.history.record().counted) ended_.push_back(track.history.record());
            finished_.add(track.history.record());
            return true;
        });
    }

    [[nodiscard]] bool is_lost(const Track& track, std::optional<double> time) const {
        constexpr int lapse = 2;  // However far apart frames are, a detector may miss a fruit in this many.
        constexpr double slack = 2e-3;  // Time stamps are rounded.
        if (track.unseen == 0) return false;
        // Far from the view, too little is known of where it would come back.
        const Estimate place = track.filter.belief().centre;
        if (!(view_.margin(place.at) > -3 && cv::trace(place.spread) < square(0.4))) return true;
        // False alarms that are seconds apart must not add up to a fruit.
        const double share = track.history.record().counted || track.tally.was_ever_sure() ? 1 : 0.1;
        if (!time)
            return track.unseen > std::max(share * options_.max_gap, 1.0 * std::min(lapse, options_.max_gap));
        return track.unseen > lapse && std::abs(*time - track.history.record().last.time.value_or(0)) >
                                           share * options_.max_gap_seconds + slack;
    }

    TrackOptions options_;
    std::vector<Track> tracks_;
    NearnessBySize sizes_;
    RunningCounts finished_;
    std::vector<FruitRecord> ended_;
    int last_id_ = 0;
    long long frames_ = 0;
    long long number_ = -1;
    View view_{{1, 1}};

    // Of the last frame that was not passed over.
    Landmarks landmarks_;
    std::deque<Motion> recent_;  ///< The motions that led to it, newest first.
    double clock_ = 0;
    double interval_ = 0;
    bool hurried_ = false;
    int passed_over_ = 0;
};

Tracker::Tracker(const TrackOptions& options) : state_(std::make_unique<State>(options)) {
    if (!(options.threshold >= 0 && options.threshold <= 1) || options.max_gap < 0 ||
        !(options.max_gap_seconds >= 0) || options.min_hits < 1) {
        throw Error("tracking needs a threshold from 0 to 1, gaps of at least 0 and min_hits of at least 1");
    }
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

std::vector<TrackedDetection> Tracker::update(const cv::Mat& frame, const std::vector<Detection>& detections,
                                              std::optional<double> time) {
    std::vector<Finding> findings;
    findings.reserve(detections.size());
    for (const Detection& each : detections) findings.push_back({each});
    const std::vector<std::optional<FruitRecord>> records = state_->update(frame, findings, {.time = time});
    std::vector<TrackedDetection> tracked;
    for (std::size_t i = 0; i < records.size(); ++i) {
        if (const std::optional<FruitRecord>& record = records[i])
            tracked.push_back({detections[i], record->id, i});
    }
    return tracked;
}

void Tracker::follow(const cv::Mat& frame, std::vector<Finding>& findings, const FrameStamp& stamp) {
    const std::vector<std::optional<FruitRecord>> records = state_->update(frame, findings, stamp);
    for (std::size_t i = 0; i < records.size(); ++i) {
        const std::optional<FruitRecord>& record = findings[i].record = records[i];
        findings[i].id = record ? std::optional(record->id) : std::nullopt;
    }
    std::erase_if(findings, [](const Finding& finding) { return !finding.id; });
}

std::map<int, int> Tracker::counts() const {
    return state_->counts().by_class;
}

std::map<RipenessStage, int> Tracker::stage_counts() const {
    return state_->counts().by_stage;
}

std::vector<FruitRecord> Tracker::records() const {
    return state_->records();
}

const std::vector<FruitRecord>& Tracker::ended() const {
    return state_->ended();
}

}  // namespace circledet
