#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "detect/tiles.hpp"

namespace circledet {

/// The passes of the network that search an image at one size.
struct Level {
    cv::Mat pixels;           ///< The image, perhaps reduced.
    int reduction = 1;        ///< The image's pixels along one of `pixels`.
    std::vector<Tile> tiles;  ///< They cover `pixels`.
};

/// An image and its halvings, made as they are needed, so that only one size reads all of its pixels.
class ImagePyramid {
public:
    explicit ImagePyramid(const cv::Mat& image) : halvings_{image} {}

    /// `size` is the longer side at which the network is to see the image.
    Level level(int size);

private:
    std::vector<cv::Mat> halvings_;
};

}  // namespace circledet
