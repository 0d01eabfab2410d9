// Loads the library only for a model that needs it, so the commands start sooner for all others.

#include <dlfcn.h>

#include "runtime/onnxruntime/entry.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {

const OrtApiBase* onnxruntime_entry() {
    void* library = dlopen("libonnxruntime.so.1", RTLD_NOW);
    const std::string failure = library == nullptr ? dlerror() : "";
    if (library == nullptr) library = dlopen(CIRCLEDET_ONNXRUNTIME_FILE, RTLD_NOW);
    if (library == nullptr) throw NoOnnxRuntime("ONNX Runtime cannot be loaded: " + failure);
    return reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"))();
}

}  // namespace circledet
