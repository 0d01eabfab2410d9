#include "detect/installed_files.hpp"

#include <cstdint>
#include <fstream>
#include <sstream>

#include "circledet/detector.hpp"

namespace circledet {
namespace {

/// Standard C++ cannot ask where a library lies. Linux lists the file behind each range of addresses, as
/// "FIRST-END RIGHTS OFFSET DEVICE INODE /PATH". Elsewhere it is taken to be where it was built to go.
std::filesystem::path library_folder() {
    const auto here = reinterpret_cast<std::uintptr_t>(&library_folder);
    std::ifstream ranges("/proc/self/maps");
    for (std::string line; std::getline(ranges, line);) {
        std::istringstream fields(line);
        fields.imbue(std::locale::classic());
        std::uintptr_t first = 0;
        std::uintptr_t end = 0;
        char dash = 0;
        fields >> std::hex >> first >> dash >> end;
        const std::size_t path = line.find('/');
        if (here >= first && here < end && path != std::string::npos)
            return std::filesystem::path(line.substr(path)).parent_path();
    }
    return CIRCLEDET_LIBDIR;
}

}  // namespace

std::filesystem::path installed_files() {
    static const auto folder = (library_folder() / CIRCLEDET_LIBDIR_TO_DATADIR).lexically_normal();
    return folder;
}

std::filesystem::path shipped_model() {
    return installed_files() / "data" / "tomato.onnx";
}

}  // namespace circledet
