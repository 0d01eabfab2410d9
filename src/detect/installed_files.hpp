#pragma once

#include <filesystem>

#include "circledet/api.hpp"

namespace circledet {

/// The folder of the shipped model and the configs. It is found from the library's own place, so an
/// installed tree can be moved. It is exported so that every caller gets the answer of that one library.
CIRCLEDET_API std::filesystem::path installed_files();

}  // namespace circledet
