#pragma once

#include <filesystem>

namespace circledet {

/// The folder of the shipped model and the configs. It is found from the library's own place, so an
/// installed tree can be moved.
std::filesystem::path installed_files();

}  // namespace circledet
