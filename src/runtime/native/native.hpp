#pragma once

#include <memory>
#include <string>

#include "model/model.hpp"
#include "model/ranges.hpp"
#include "runtime/native/kernels.hpp"
#include "runtime/runtime.hpp"

namespace circledet {

/// Why the native engine cannot run this network; empty if it can. Throws Error if the layers' shapes
/// disagree.
std::string native_obstacle(const Model& model);

/// The fastest kernels that this CPU runs, or those that the environment variable CIRCLEDET_KERNELS names.
native::Kernels chosen_kernels();

/// Quantises a model for the native engine, which then runs it on `threads` threads.
std::unique_ptr<Runtime> open_native(const Model& model, const Ranges& ranges, int threads,
                                     const native::Kernels& kernels = chosen_kernels());

}  // namespace circledet
