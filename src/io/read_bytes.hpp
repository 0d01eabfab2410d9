#pragma once

#include <filesystem>
#include <string_view>

#include "io/image_header.hpp"

namespace circledet {

/// They are not copied.
ReadBytes bytes_of_text(std::string_view bytes);
ReadBytes bytes_of_file(const std::filesystem::path& file);

}  // namespace circledet
