#include "detect/image_pyramid.hpp"

#include <algorithm>

#include "detect/network_input.hpp"

namespace circledet {

Level ImagePyramid::level(int size) {
    const auto can_halve = [&](const cv::Mat& image) {
        return std::max(image.cols, image.rows) / 2 >= size && std::min(image.cols, image.rows) >= 2;
    };
    std::size_t i = 0;
    for (; can_halve(halvings_[i]); ++i) {
        if (i + 1 == halvings_.size()) halvings_.push_back(halved(halvings_[i]));
    }
    return {halvings_[i], 1 << i, split_pass(halvings_[i].size(), size)};
}

}  // namespace circledet
