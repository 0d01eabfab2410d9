#include "circledet/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/assignment.hpp"
#include "base/statistics.hpp"
#include "detect/network_input.hpp"
#include "geometry/circle_index.hpp"
#include "harvest/camera_motion.hpp"
#include "harvest/circle_filter.hpp"
#include "harvest/fruit_history.hpp"

namespace circledet {
namespace {

constexpr double strong_iou = 0.15;  ///< What a confident detection needs to continue a track.
constexpr double weak_iou = 0.35;

struct Track {
    FruitHistory history;
    CircleFilter filter;
    int unseen = 0;  ///< Frames since it was seen.
    int hits = 0;    ///< Sightings that reached the threshold.
};

double share_inside(const Circle& circle, cv::Size frame) {
    const Box square = bounding_square(circle);
    return ratio(intersection(square, {0, 0, 1.0 * frame.width, 1.0 * frame.height}).area(), square.area());
}

Circle shifted(const Circle& circle, cv::Point2d shift) {
    return {circle.x + shift.x, circle.y + shift.y, circle.radius};
}

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

class Tracker::State {
public:
    explicit State(const TrackOptions& options) : options_(options) {}

    /// Returns each finding's record, if it has one.
    std::vector<std::optional<FruitRecord>> update(const cv::Mat& frame, const std::vector<Finding>& findings,
                                                   const FrameStamp& stamp) {
        check_image(frame);
        const cv::Size size = stamp.full_size.value_or(frame.size());
        if (frames_ > 0 && size.width != width_) {
            const double scale = static_cast<double>(size.width) / width_;
            for (Track& track : tracks_) track.filter.rescale(scale);
            shift_ *= scale;
        }
        width_ = size.width;
        number_ = stamp.number.value_or(number_ + 1);
        ++frames_;
        std::vector<Detection> detections;
        for (const Finding& each : findings) detections.push_back(each.detection);
        shift_ = camera_shift(frame, detections);
        for (Track& track : tracks_) {
            track.filter.predict(shift_.x, shift_.y);
            ++track.unseen;
        }
        // Confident detections choose first, and weak ones take what is left, as in ByteTrack.
        std::vector<int> chosen(detections.size(), -1);
        associate(detections, true, chosen);
        associate(detections, false, chosen);

        std::vector<std::optional<FruitRecord>> records(findings.size());
        for (std::size_t i = 0; i < detections.size(); ++i) {
            const Detection& seen = detections[i];
            if (chosen[i] < 0 && !is_strong(seen)) continue;
            if (chosen[i] < 0)
                tracks_.push_back({{++last_id_, options_.max_depth_mm}, CircleFilter(seen.circle)});
            Track& track = chosen[i] < 0 ? tracks_.back() : tracks_[chosen[i]];
            track.hits += is_strong(seen) ? 1 : 0;
            track.history.add(findings[i], {number_, stamp.time, seen.circle, seen.score},
                              track.filter.circle(), share_inside(seen.circle, size));
            track.history.set_counted(is_believed(track));
            if (!track.history.is_beyond()) records[i] = track.history.record();
        }
        ended_.clear();
        for (Track& track : tracks_) track.history.set_counted(is_believed(track));
        std::erase_if(tracks_, [&](const Track& track) {
            if (!is_lost(track, stamp.time)) return false;
            if (track.history.record().counted) ended_.push_back(track.history.record());
            finished_.add(track.history.record());
            return true;
        });
        return records;
    }

    struct Counts {
        std::map<int, int> by_class;
        std::map<RipenessStage, int> by_stage;

        void add(const FruitRecord& record) {
            if (!record.counted) return;
            ++by_class[record.class_id];
            if (record.stage) ++by_stage[*record.stage];
        }
    };

    [[nodiscard]] Counts counts() const {
        Counts all = finished_;
        for (const Track& track : tracks_) all.add(track.history.record());
        return all;
    }

    [[nodiscard]] std::vector<FruitRecord> records() const {
        std::vector<FruitRecord> all;
        for (const Track& track : tracks_) {
            if (!track.history.is_beyond()) all.push_back(track.history.record());
        }
        return all;
    }

    [[nodiscard]] const std::vector<FruitRecord>& ended() const { return ended_; }

private:
    [[nodiscard]] bool is_strong(const Detection& detection) const {
        return detection.score >= options_.threshold;
    }

    [[nodiscard]] bool is_lost(const Track& track, std::optional<double> time) const {
        constexpr int lapse = 2;  // However far apart frames are, a detector may miss a fruit in this many.
        constexpr double slack = 2e-3;  // Time stamps are rounded.
        if (!time) return track.unseen > options_.max_gap;
        return track.unseen > lapse && std::abs(*time - track.history.record().last.time.value_or(0)) >
                                           options_.max_gap_seconds + slack;
    }

    /// Over many frames any doubtful thing reaches the threshold now and then. A fruit must do so in a good
    /// share of its sightings.
    [[nodiscard]] bool is_believed(const Track& track) const {
        return track.hits >= std::min<long long>(options_.min_hits, frames_) &&
               2 * track.hits >= track.history.record().sightings;
    }

    /// Of the shifts that the pixels suggest, the last one and none, the one that best lays the tracks on the
    /// detections; then corrected by where those really are.
    cv::Point2d camera_shift(const cv::Mat& frame, const std::vector<Detection>& detections) {
        CircleIndex index;
        for (std::size_t i = 0; i < detections.size(); ++i) index.insert(detections[i].circle, i);
        std::vector<cv::Point2d> candidates = camera_.shifts(frame);
        for (cv::Point2d& each : candidates) each *= static_cast<double>(width_) / frame.cols;
        candidates.insert(candidates.end(), {shift_, {0, 0}});
        cv::Point2d best = candidates[0];
        double most = 0;
        for (const cv::Point2d& shift : candidates) {
            double agreement = 0;
            std::vector<double> xs;
            std::vector<double> ys;
            for (const Track& track : tracks_) {
                const Circle expected = shifted(track.filter.circle(), shift);
                for (const std::size_t i : index.candidates(expected, weak_iou)) {
                    const double iou = circle_iou(expected, detections[i].circle);
                    if (iou < weak_iou) continue;
                    agreement += iou * detections[i].score;
                    xs.push_back(detections[i].circle.x - expected.x);
                    ys.push_back(detections[i].circle.y - expected.y);
                }
            }
            if (agreement <= most) continue;
            most = agreement;
            best = xs.size() >= 3 ? shift + cv::Point2d(median(xs), median(ys)) : shift;
        }
        return best;
    }

    /// Gives the strong or the weak detections the ids of tracks that are still free.
    void associate(const std::vector<Detection>& detections, bool strong, std::vector<int>& chosen) {
        std::vector<std::size_t> rows;
        std::vector<std::vector<double>> gains;
        for (std::size_t i = 0; i < detections.size(); ++i) {
            if (is_strong(detections[i]) != strong) continue;
            std::vector<double> row(tracks_.size());
            for (std::size_t t = 0; t < tracks_.size(); ++t) {
                if (tracks_[t].unseen == 0) continue;
                const double iou = circle_iou(tracks_[t].filter.circle(), detections[i].circle);
                // An established track outbids a stray one beside it, or the two would take turns.
                const double standing = std::min(tracks_[t].hits, 10) / 10.0;
                if (iou >= (strong ? strong_iou : weak_iou)) row[t] = iou * (1 + standing);
            }
            if (std::reduce(row.begin(), row.end()) == 0) continue;
            rows.push_back(i);
            gains.push_back(std::move(row));
        }
        const std::vector<int> assigned = best_assignment(gains);
        for (std::size_t r = 0; r < rows.size(); ++r) {
            if (assigned[r] < 0) continue;
            Track& track = tracks_[assigned[r]];
            track.filter.correct(detections[rows[r]].circle, strong ? 0.15 : 0.5);
            track.unseen = 0;
            chosen[rows[r]] = assigned[r];
        }
    }

    TrackOptions options_;
    CameraMotion camera_;
    cv::Point2d shift_;
    std::vector<Track> tracks_;
    Counts finished_;
    std::vector<FruitRecord> ended_;
    long long number_ = -1;
    int width_ = 0;
    int last_id_ = 0;
    long long frames_ = 0;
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
