#pragma once

#include <filesystem>
#include <memory>

namespace circledet {

/// Makes a private folder below the system's temporary one. It is removed with the last copy of the pointer,
/// or by a later call if its process is killed first.
std::shared_ptr<const std::filesystem::path> make_scratch();

}  // namespace circledet
