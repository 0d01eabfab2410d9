// Takes the place of onnxruntime.cpp in a build without ONNX Runtime.

#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {

std::unique_ptr<Runtime> open_onnxruntime(std::string_view /*graph*/, const LoadOptions& /*options*/) {
    throw NoOnnxRuntime(
        "ONNX Runtime is needed, but this build is without it: see CIRCLEDET_ONNXRUNTIME in docs/library.md");
}

}  // namespace circledet
