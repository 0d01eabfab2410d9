#include "dataset/formats/rle.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "circledet/error.hpp"
#include "dataset/formats/json_attributes.hpp"

namespace circledet {
namespace {

/// Each count is signed, in groups of five bits from the lowest up, as characters from '0' on; a sixth bit
/// says that more follow. From the fourth count on it is the difference from the count two before.
std::vector<double> unpack(const std::string& text) {
    std::vector<double> counts;
    double value = 0;
    double place = 1;
    for (const char c : text) {
        const int group = c - '0';
        if (group < 0 || group > 63 || place > 1e12) throw Error("its mask is damaged");
        value += place * (group % 32);
        place *= 32;
        if (group >= 32) continue;
        if (group >= 16) value -= place;
        counts.push_back(counts.size() > 2 ? value + counts[counts.size() - 2] : value);
        value = 0;
        place = 1;
    }
    return counts;
}

}  // namespace

Box rle_bounds(const Json& mask) {
    const std::vector<double> size = as_numbers(member(mask, "size"));
    if (size.size() != 2 || size[0] < 1) throw Error("its mask has no size");
    const double height = size[0];
    const Json& packed = member(mask, "counts");
    const std::vector<double> counts = packed.is_string() ? unpack(packed) : as_numbers(packed);

    // Runs go down the columns, and alternate between background and object.
    Box box{size[1], height, 0, 0};
    double start = 0;
    for (std::size_t i = 0; i < counts.size(); start += counts[i++]) {
        if (counts[i] < 0) throw Error("its mask is damaged");
        if (i % 2 == 0 || counts[i] == 0) continue;
        const double last = start + counts[i] - 1;
        const double first_column = std::floor(start / height);
        const double last_column = std::floor(last / height);
        const bool wraps = first_column != last_column;
        box = {std::min(box.x0, first_column), std::min(box.y0, wraps ? 0 : std::fmod(start, height)),
               std::max(box.x1, last_column + 1),
               std::max(box.y1, wraps ? height : std::fmod(last, height) + 1)};
    }
    return box;
}

}  // namespace circledet
