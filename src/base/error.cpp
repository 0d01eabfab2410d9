#include "circledet/error.hpp"

#include <filesystem>
#include <new>
#include <system_error>

#include <opencv2/core.hpp>

namespace circledet {

std::string cause_of(const std::exception& error) {
    const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
        (opencv != nullptr && opencv->code == cv::Error::StsNoMem) ||
        (system != nullptr && system->code() == std::errc::not_enough_memory))
        return "out of memory";
    // What std::thread throws when there is no room for another stack.
    if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again)
        return "out of memory or threads";
    if (const auto* files = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
        files != nullptr && !files->path1().empty())
        return files->path1().string() + ": " + files->code().message();
    return error.what();
}

}  // namespace circledet
