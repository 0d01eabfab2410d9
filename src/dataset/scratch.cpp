#include "dataset/scratch.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"

namespace circledet {
namespace {

constexpr std::string_view prefix = "circledet-unpacked-";

int open_folder(const fs::path& folder) {
    return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// A process locks its folder before it writes there. One that holds files and no lock was left by a dead
/// one.
void remove_abandoned(const fs::path& parent) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
        if (!entry.path().filename().string().starts_with(prefix)) continue;
        const int folder = open_folder(entry);
        if (folder < 0) continue;
        struct stat status{};
        if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
            flock(folder, LOCK_EX | LOCK_NB) == 0 && !fs::is_empty(entry, ignored)) {
            fs::remove_all(entry, ignored);
        }
        close(folder);
    }
}

}  // namespace

std::shared_ptr<const fs::path> make_scratch() {
    const fs::path parent = about("TMPDIR", [] { return fs::canonical(fs::temp_directory_path()); });
    remove_abandoned(parent);
    std::string name = (parent / prefix).string() + "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw Error(fmt::format("{}: cannot make a folder to unpack into: {}; TMPDIR names another place",
                                parent.string(), std::generic_category().message(errno)));
    }
    const int lock = open_folder(name);
    flock(lock, LOCK_EX);
    return {new fs::path(std::move(name)), [lock](const fs::path* folder) {
                std::error_code ignored;
                fs::remove_all(*folder, ignored);
                close(lock);
                delete folder;
            }};
}

}  // namespace circledet
