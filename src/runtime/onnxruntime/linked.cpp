#include "runtime/onnxruntime/entry.hpp"

namespace circledet {

const OrtApiBase* onnxruntime_entry() {
    return OrtGetApiBase();
}

}  // namespace circledet
