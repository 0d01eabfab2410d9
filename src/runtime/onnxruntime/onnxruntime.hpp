#pragma once

#include <memory>
#include <string_view>

#include "circledet/detector.hpp"
#include "runtime/runtime.hpp"

namespace circledet {

/// The library is not installed, or was left out of the build.
class NoOnnxRuntime : public Error {
public:
    using Error::Error;
};

/// Opens the bytes of an ONNX file in ONNX Runtime. The graph's one input is an 8-bit or float image of shape
/// [1, 3, height, width].
std::unique_ptr<Runtime> open_onnxruntime(std::string_view graph, const LoadOptions& options);

}  // namespace circledet
