#pragma once

#include <functional>
#include <string>
#include <vector>

#include "circledet/evaluate.hpp"
#include "eval/matching.hpp"

namespace circledet {

/// Puts labels and false alarms into the parts of one slice.
struct Slicer {
    Slice slice;  ///< With its parts named, and no figures yet.
    /// The part of the circle in the photo of this index, or -1 for none. `label` is null for a false alarm.
    std::function<int(std::size_t photo, const Circle& circle, const Label* label)> part_of;
};

/// By lighting, occlusion, size, overlap and frame edge. The photos must outlive the slicers.
std::vector<Slicer> make_slicers(const std::vector<const Photo*>& photos);

/// A hit counts in its label's part. `samples` are for the slicer's photos.
Slice score_slice(const Slicer& slicer, const std::vector<Sample>& samples, const Matching& matching,
                  double threshold);

/// The figures of a matching whose classes count as one.
Breakdown breakdown(std::string name, const Matching& matching, double threshold);

}  // namespace circledet
