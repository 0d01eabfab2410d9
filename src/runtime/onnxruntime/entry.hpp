#pragma once

#include <onnxruntime_c_api.h>

namespace circledet {

/// The way into ONNX Runtime's library. A build takes it from either linked.cpp or loaded.cpp.
const OrtApiBase* onnxruntime_entry();

}  // namespace circledet
