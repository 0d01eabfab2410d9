#pragma once

#include <string>
#include <vector>

namespace circledet {

/// Each class's name in what the font can draw, which is ASCII: without its accents or, if that is not
/// enough, as its number.
std::vector<std::string> class_captions(const std::vector<std::string>& classes);

}  // namespace circledet
