#include "base/folder_lock.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.hpp"

namespace circledet {

FolderLock::FolderLock(fs::path folder) : folder_(std::move(folder)), made_(!fs::exists(folder_)) {
    make_folder(folder_);
    descriptor_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    // Any other failure means a file system without locks, which must not stop a run.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    close(descriptor_);
    throw Error(folder_.string() + ": another run is writing to this folder; wait for it, or choose another");
}

FolderLock::~FolderLock() {
    if (made_) rmdir(folder_.c_str());
    close(descriptor_);
}

}  // namespace circledet
