#pragma once

#include <filesystem>

namespace circledet {

/// Keeps other runs out of a folder while it lives. The system lets go however the process ends.
class FolderLock {
public:
    /// Makes the folder if need be. Throws Error if another run holds it.
    explicit FolderLock(std::filesystem::path folder);
    /// Removes the folder if it made it and nothing was written.
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    std::filesystem::path folder_;
    bool made_;
    int descriptor_ = -1;
};

}  // namespace circledet
