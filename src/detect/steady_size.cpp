#include "circledet/steady_size.hpp"

#include <algorithm>
#include <utility>

#include "detect/scales.hpp"

namespace circledet {
namespace {

/// A look costs up to 16 passes, so a camera that has yet to see anything keeps two thirds of its rate.
constexpr int frames_between_looks = 30;
/// Enough that a false alarm or two do not decide.
constexpr std::size_t sightings_to_settle = 8;

}  // namespace

SteadySize::SteadySize(Detector detector, const DetectOptions& options)
    : detector_(std::move(detector)), options_(options), settled_(!detector_.chooses_scales(options)) {}

DetectOptions SteadySize::options_for(const cv::Mat& frame) {
    if (settled_ || frames_to_next_look_-- > 0) return options_;
    DetectOptions look = options_;
    look.size.reset();
    look.threshold = evidence_share * detector_.threshold();
    look.ripeness = false;
    for (const Detection& each : detector_.detect(frame, look))
        diameters_.push_back(2 * each.circle.radius / std::max(frame.cols, frame.rows));
    options_.size = size_for_objects(frame.size(), detector_.working_size(), diameters_);
    settled_ = diameters_.size() >= sightings_to_settle;
    frames_to_next_look_ = frames_between_looks - 1;
    return options_;
}

}  // namespace circledet
