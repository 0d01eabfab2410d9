#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <opencv2/core/types.hpp>

#include "runtime/native/steps.hpp"

namespace circledet::native {

/// Where a step's result is kept.
struct Map {
    cv::Size size;
    int border = 0;  ///< The rows above and below, and pixels at the sides, that its readers' windows reach.
    /// Only its own stage reads it, so each thread keeps just the rows of its band, and they stay in cache.
    bool local = false;
    std::ptrdiff_t plane_pitch = 0;
    std::ptrdiff_t row_pitch = 0;
    std::ptrdiff_t left = 0;    ///< The bytes in a plane before its first pixel.
    std::ptrdiff_t offset = 0;  ///< In the shared memory or, if local, in a thread's own.
};

/// Steps that one thread runs on a band of rows, one after the other. Threads wait for each other only
/// between stages.
struct Stage {
    int first = 0;
    int last = 0;
    int bands = 1;
};

/// All that depends on the size of the input.
struct Plan {
    cv::Size size;
    std::vector<Map> maps;                            ///< One for each step.
    std::vector<std::vector<std::ptrdiff_t>> groups;  ///< Each step's Job::groups.
    std::vector<Stage> stages;
    std::ptrdiff_t shared_bytes = 0;
    std::ptrdiff_t local_bytes = 0;  ///< For each thread.
};

/// `size` must be a multiple of each step's scale.
Plan plan_for(std::span<const Step> steps, cv::Size size, int lanes, int threads);

/// The rows of step `index`, with those of the border, that the rows `band` of its stage's last step need.
cv::Range rows_for(std::span<const Step> steps, const Plan& plan, const Stage& stage, int index,
                   cv::Range band);

}  // namespace circledet::native
