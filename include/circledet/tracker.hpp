#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"
#include "circledet/finding.hpp"

namespace circledet {

struct TrackOptions {
    /// The score that starts a track; for small fruit in a frame with motion blur, somewhat less does. Use
    /// the detector's threshold.
    double threshold = 0.3;
    int max_gap = 250;  ///< For frames without a time: `max_gap_seconds` in frames.
    /// A fruit counts once it has reached the threshold in this many frames; in fewer if the camera moves so
    /// far between frames that few of them show it.
    int min_hits = 3;
    /// A fruit that goes unseen for longer than this, and for more than two frames, comes back as a new one.
    double max_gap_seconds = 10;
    /// A fruit is neither returned nor begins to count while its depth in the last few frames is beyond this.
    std::optional<double> max_depth_mm;

    /// The threshold to detect at: weaker detections carry a track while a leaf is in front.
    [[nodiscard]] double weak_threshold() const { return threshold / 3; }
};

struct TrackedDetection {
    Detection detection;
    int id = 0;             ///< From 1, and never used again.
    std::size_t index = 0;  ///< Its place among the detections that were given.
};

/// Which frame it is, for the records.
struct FrameStamp {
    std::optional<double> time;       ///< In seconds on any clock. Give it for every frame or for none.
    std::optional<long long> number;  ///< By default one more than the last, from 0.
    /// The size of the image in whose pixels the findings are, if the frame is a reduced copy of it.
    std::optional<cv::Size> full_size;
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

    /// As update(), for findings, whose depth then enters the records. It gives them their `id` and `record`,
    /// and leaves out those that are part of no track.
    void follow(const cv::Mat& frame, std::vector<Finding>& findings, const FrameStamp& stamp = {});

    /// The number of distinct fruit so far, by class id. A fruit has the class that it scored most as.
    [[nodiscard]] std::map<int, int> counts() const;
    /// The same by stage, of the fruit that have one.
    [[nodiscard]] std::map<RipenessStage, int> stage_counts() const;

    /// The fruit that may still be seen again, by id. Some are not counted, or not yet.
    [[nodiscard]] std::vector<FruitRecord> records() const;
    /// The counted fruit that the last frame ended, which are then forgotten. These after each frame, and the
    /// counted ones among records() after the last, are each counted fruit once.
    [[nodiscard]] const std::vector<FruitRecord>& ended() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace circledet
