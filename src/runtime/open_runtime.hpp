#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "circledet/detector.hpp"
#include "model/model_info.hpp"
#include "runtime/runtime.hpp"

namespace circledet {

struct OpenModel {
    ModelInfo info;
    std::vector<std::string> trained_on;
    Engine engine = Engine::native;
    std::unique_ptr<Runtime> runtime;
};

/// Opens the bytes of a model file in the engine that the options ask for, or else in the fastest that can
/// run it.
OpenModel open_runtime(std::string_view file, const LoadOptions& options);

}  // namespace circledet
