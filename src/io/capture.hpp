#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace circledet {

/// What a photo's EXIF says of its taking.
struct Capture {
    std::string time;  ///< "2027-05-04 13:22:10", by the camera's clock; empty if it is not given.
    std::optional<double> focal_35mm;
};

/// What is absent or damaged stays unset.
Capture read_capture(const std::filesystem::path& photo);

}  // namespace circledet
