#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

// C's streams say why they failed, which those of C++ do not.

namespace circledet {

struct CloseStream {
    void operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }
};
using CStream = std::unique_ptr<std::FILE, CloseStream>;

inline std::string last_error() {
    return std::generic_category().message(errno);
}

}  // namespace circledet
