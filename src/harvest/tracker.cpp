#include "circledet/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/assignment.hpp"
#include "detect/network_input.hpp"
#include "geometry/circle_index.hpp"
#include "harvest/camera_motion.hpp"
#include "harvest/circle_filter.hpp"

namespace circledet {
namespace {

constexpr double strong_iou = 0.15;  ///< What a confident detection needs to continue a track.
constexpr double weak_iou = 0.35;

struct Track {
    int id;
    CircleFilter filter;
    int unseen = 0;  ///< Frames since it was seen.
    double seen_at = 0;
    int sightings = 0;
    int hits = 0;                 ///< Sightings that reached the threshold.
    std::map<int, double> votes;  ///< The sum of its scores as each class.

    void see(const Detection& detection, bool strong) {
        unseen = 0;
        ++sightings;
        hits += strong ? 1 : 0;
        votes[detection.class_id] += detection.score;
    }

    [[nodiscard]] int class_id() const {
        return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
    }
};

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

    std::vector<TrackedDetection> update(const cv::Mat& frame, const std::vector<Detection>& detections,
                                         std::optional<double> time) {
        if (frames_ > 0 && frame.cols != width_) {
            const double scale = static_cast<double>(frame.cols) / width_;
            for (Track& track : tracks_) track.filter.rescale(scale);
            shift_ *= scale;
        }
        width_ = frame.cols;
        shift_ = camera_shift(frame, detections);
        for (Track& track : tracks_) {
            track.filter.predict(shift_.x, shift_.y);
            ++track.unseen;
        }
        // Confident detections choose first, and weak ones take what is left, as in ByteTrack.
        std::vector<int> ids(detections.size());
        associate(detections, true, ids);
        associate(detections, false, ids);

        std::vector<TrackedDetection> tracked;
        for (std::size_t i = 0; i < detections.size(); ++i) {
            if (ids[i] == 0 && is_strong(detections[i])) {
                ids[i] = ++last_id_;
                tracks_.push_back({ids[i], CircleFilter(detections[i].circle)});
                tracks_.back().see(detections[i], true);
            }
            if (ids[i] != 0) tracked.push_back({detections[i], ids[i], i});
        }
        ++frames_;
        for (Track& track : tracks_) {
            if (track.unseen == 0) track.seen_at = time.value_or(0);
        }
        std::erase_if(tracks_, [&](const Track& track) {
            const bool lost = is_lost(track, time);
            if (lost) count(track, finished_);
            return lost;
        });
        return tracked;
    }

    [[nodiscard]] std::map<int, int> counts() const {
        std::map<int, int> all = finished_;
        for (const Track& track : tracks_) count(track, all);
        return all;
    }

private:
    [[nodiscard]] bool is_strong(const Detection& detection) const {
        return detection.score >= options_.threshold;
    }

    [[nodiscard]] bool is_lost(const Track& track, std::optional<double> time) const {
        constexpr int lapse = 2;  // However far apart frames are, a detector may miss a fruit in this many.
        constexpr double slack = 2e-3;  // Time stamps are rounded.
        if (!time) return track.unseen > options_.max_gap;
        return track.unseen > lapse && std::abs(*time - track.seen_at) > options_.max_gap_seconds + slack;
    }

    /// Over many frames any doubtful thing reaches the threshold now and then. A fruit must do so in a good
    /// share of its sightings.
    void count(const Track& track, std::map<int, int>& counts) const {
        if (track.hits >= std::min<long long>(options_.min_hits, frames_) &&
            2 * track.hits >= track.sightings)
            ++counts[track.class_id()];
    }

    /// Of the shifts that the pixels suggest, the last one and none, the one that best lays the tracks on the
    /// detections; then corrected by where those really are.
    cv::Point2d camera_shift(const cv::Mat& frame, const std::vector<Detection>& detections) {
        CircleIndex index;
        for (std::size_t i = 0; i < detections.size(); ++i) index.insert(detections[i].circle, i);
        std::vector<cv::Point2d> candidates = camera_.shifts(frame);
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
    void associate(const std::vector<Detection>& detections, bool strong, std::vector<int>& ids) {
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
            track.see(detections[rows[r]], strong);
            ids[rows[r]] = track.id;
        }
    }

    TrackOptions options_;
    CameraMotion camera_;
    cv::Point2d shift_;
    std::vector<Track> tracks_;
    std::map<int, int> finished_;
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
    check_image(frame);
    return state_->update(frame, detections, time);
}

std::map<int, int> Tracker::counts() const {
    return state_->counts();
}

}  // namespace circledet
