#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

struct TrackOptions {
    double threshold = 0.3;  ///< The score that starts a track. Use the detector's threshold.
    int max_gap = 25;        ///< For frames without a time: `max_gap_seconds` in frames.
    int min_hits = 3;        ///< A fruit counts once it has reached the threshold in this many frames.
    /// A fruit that goes unseen for longer than this, and for more than two frames, comes back as a new one.
    double max_gap_seconds = 1;

    /// The threshold to detect at: weaker detections carry a track while a leaf is in front.
    [[nodiscard]] double weak_threshold() const { return threshold / 3; }
};

struct TrackedDetection {
    Detection detection;
    int id = 0;             ///< From 1, and never used again.
    std::size_t index = 0;  ///< Its place among the detections that were given.
};

/// Follows fruit that stands still while the camera moves, and counts each once. One for each video; its
/// memory does not grow with the video's length.
class CIRCLEDET_API Tracker {
public:
    explicit Tracker(const TrackOptions& options = {});
    Tracker(Tracker&&) noexcept;
    Tracker& operator=(Tracker&&) noexcept;
    ~Tracker();

    /// Takes the next 8-bit frame, and its detections down to TrackOptions::weak_threshold(). Returns those
    /// that start or continue a track, in the order given. `time` is the frame's, in seconds on any clock;
    /// give it for every frame or for none. A frame of another size is taken to show the same view.
    std::vector<TrackedDetection> update(const cv::Mat& frame, const std::vector<Detection>& detections,
                                         std::optional<double> time = {});

    /// The number of distinct fruit so far, by class id. A fruit has the class that it scored most as.
    [[nodiscard]] std::map<int, int> counts() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace circledet
