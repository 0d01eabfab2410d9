#include "detect/installed_files.hpp"

#include <dlfcn.h>

#include "circledet/detector.hpp"

namespace circledet {

std::filesystem::path installed_files() {
    static const char anchor = 0;
    Dl_info library{};
    if (dladdr(&anchor, &library) == 0) throw Error("cannot tell where the circledet library is installed");
    return (std::filesystem::canonical(library.dli_fname).parent_path() / CIRCLEDET_LIBDIR_TO_DATADIR)
        .lexically_normal();
}

std::filesystem::path shipped_model() {
    return installed_files() / "data" / "tomato.onnx";
}

}  // namespace circledet
