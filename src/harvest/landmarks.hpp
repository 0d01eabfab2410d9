#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "harvest/patch.hpp"

namespace circledet {

/// One place in two frames, in the coordinates of View.
struct Flow {
    cv::Vec2d from;
    cv::Vec2d to;
};

/// The spots and saddles of a frame's thumbnail. They outlast blur, and cost the same at any resolution.
class Landmarks {
public:
    Landmarks() = default;
    explicit Landmarks(const cv::Mat& frame);

    /// Where those of an earlier frame have gone, however far. Each is vouched for by neighbours that moved
    /// alike, so few are wrong, and near and far things each keep their own motion.
    [[nodiscard]] std::vector<Flow> flow_from(const Landmarks& earlier) const;
    /// That bears about 10 degrees of roll, or 15% of zoom. This is for up to three times as much, and costs
    /// more.
    [[nodiscard]] std::vector<Flow> flow_after_a_jolt(const Landmarks& earlier) const;

private:
    /// `warp` takes a step in the earlier frame to one in this.
    [[nodiscard]] std::vector<Patch> patches(const cv::Matx22f& warp) const;
    [[nodiscard]] std::vector<Flow> match(const Landmarks& earlier, const std::vector<Patch>& own) const;

    cv::Mat1f thumbnail_;
    std::vector<cv::Point> cells_;   ///< In the thumbnail.
    std::vector<cv::Vec2d> places_;  ///< The same in the view, to a fraction of a cell.
    std::vector<Patch> patches_;
};

}  // namespace circledet
