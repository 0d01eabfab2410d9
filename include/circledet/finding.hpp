#pragma once

#include <optional>
#include <string>
#include <vector>

#include "circledet/depth.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

/// One frame's sight of a fruit.
struct Sighting {
    long long frame = 0;
    std::optional<double> time;  ///< In seconds, if the frames have times.
    Circle circle;
    double score = 0;
    std::optional<Sphere> sphere;  ///< Smoothed up to then. Unset if the fruit had no depth in that frame.
};

/// What all the sightings of one fruit say together.
struct FruitRecord {
    int id = 0;            ///< From 1, and never used again.
    bool counted = false;  ///< It has been seen often enough to be believed, and is in Tracker::counts().
    int class_id = 0;      ///< The class that it scored most as.
    /// The median stage of its sightings, where clear views weigh more, and the mean ripeness at that stage.
    std::optional<RipenessStage> stage;
    std::optional<double> ripeness;
    Circle circle;  ///< Smoothed, in the frame of `last`.
    /// Smoothed. The position and `visible` are those at its last sighting with depth.
    std::optional<Sphere> sphere;
    int sightings = 0;
    Sighting first;
    Sighting last;
    Sighting best;  ///< The surest view that shows it whole and, by its depth, in the clear.
    std::optional<double> diameter_mm;  ///< Smoothed; from depth, a marker or a fixed scale.
};

/// A detection, with whatever else was asked for.
struct Finding {
    Detection detection;
    std::string class_name;
    std::optional<int> id;
    std::optional<Sphere> sphere;  ///< Unset where too little of the fruit has depth.
    /// The sphere's z or, without one, the least that it can be: see locate().
    std::optional<double> depth_mm;
    std::optional<FruitRecord> record;  ///< When tracking: its fruit, up to this frame.
    std::optional<double> diameter_mm;  ///< From a marker or a fixed scale. With depth, see `sphere`.
};

/// `classes` are the model's.
CIRCLEDET_API std::vector<Finding> findings_of(const std::vector<Detection>& detections,
                                               const std::vector<std::string>& classes);

/// Sets each finding's `sphere` and `depth_mm`. Without a sphere that is DepthImage::least_depth_mm().
/// Without any reading it is where a fruit would be that is much smaller than the others of the frame, if
/// three have a size.
CIRCLEDET_API void locate(std::vector<Finding>& findings, const DepthImage& depth);

/// Leaves out the fruit whose `depth_mm` is greater. Fruit of unknown depth stays.
CIRCLEDET_API void drop_beyond(std::vector<Finding>& findings, double max_depth_mm);

}  // namespace circledet
