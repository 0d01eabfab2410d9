#include "train/run/same_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"

namespace circledet {

std::string fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes) {
    std::string text = fmt::format("{}{}", classes, photos.hashes());
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const Label& label : photos.photo(i).labels) {
            text += fmt::format("{} {} {:.1f} {:.1f} {:.1f};", i, label.class_id, label.circle.x,
                                label.circle.y, label.circle.radius);
        }
    }
    return content_hash(text);
}

std::string val_fingerprint(const PhotoStore& photos, const std::vector<std::string>& classes) {
    std::string text = fingerprint(photos, classes);
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const Label& label : photos.photo(i).labels) {
            const auto [x0, y0, x1, y1] = label.box;
            text += fmt::format("{:.1f} {:.1f} {:.1f} {:.1f} {} {};", x0, y0, x1, y1, label.difficult,
                                label.crowd);
        }
    }
    return content_hash(text);
}

}  // namespace circledet
