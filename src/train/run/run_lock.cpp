#include "train/run/run_lock.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "circledet/error.hpp"

namespace circledet {

RunLock::RunLock(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::error_code failure;
    made_ = std::filesystem::create_directories(folder_, failure);
    if (failure) throw Error(folder_.string() + ": cannot make the folder: " + failure.message());
    descriptor_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    // Any other failure means a file system without locks, which must not stop a run.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    close(descriptor_);
    throw Error(folder_.string() + ": another run is training into this folder");
}

RunLock::~RunLock() {
    if (made_) rmdir(folder_.c_str());
    close(descriptor_);
}

}  // namespace circledet
