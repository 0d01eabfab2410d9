#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "heads/anchors.hpp"

namespace circledet {

/// An object that a crop teaches, by its part inside the frame.
struct TrueBox {
    Box box;
    int class_id = 0;
};

/// Collects one crop's targets for a head with anchors. Each has a row for every anchor:
///   anchors   its centre, width and height;
///   positive  1 for the class of its object, if it has one;
///   negative  its weight as background;
///   values    what its box should be, in the head's terms.
class AnchorTargets {
public:
    /// Anchors that lie mostly on a crowd, a sliver or an object of doubtful size are no background.
    AnchorTargets(std::span<const AnchorLevel> levels, int side, int classes,
                  const std::vector<CropObject>& objects, const LossConfig& loss);

    [[nodiscard]] const std::vector<Anchor>& anchors() const { return anchors_; }
    [[nodiscard]] const std::vector<TrueBox>& truths() const { return truths_; }

    /// Gives an anchor an object, in place of any other.
    void assign(std::size_t anchor, int class_id, const std::array<double, 4>& values);

    Targets finish() && { return std::move(targets_); }

private:
    std::span<float> row(const char* target, std::size_t anchor);

    std::vector<Anchor> anchors_;
    std::vector<TrueBox> truths_;
    Targets targets_;
};

}  // namespace circledet
