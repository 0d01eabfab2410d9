#pragma once

#include <cstdint>
#include <span>

#include "runtime/native/filters.hpp"
#include "runtime/native/plan.hpp"
#include "runtime/runtime.hpp"

namespace circledet::native {

/// All that one frame runs with.
struct Pass {
    const Kernels& kernels;
    std::span<const Step> steps;
    std::span<const Filter> filters;
    const Plan& plan;
    const NetworkImage& image;
    std::span<Tensor> outputs;
    std::uint8_t* memory;  ///< The shared maps, and then each thread's own.
};

/// Runs one band of a stage.
void run_band(const Pass& pass, const Stage& stage, int band, int thread);

}  // namespace circledet::native
