#pragma once

#include <optional>

#include <opencv2/core/mat.hpp>

#include "circledet/geometry.hpp"

namespace circledet {

/// Which parts of a picture hold fruit or text, to the nearest `cell` pixels.
class FreeSpace {
public:
    FreeSpace(cv::Size image, int cell);

    void add_fruit(const Circle& circle);
    void add_text(cv::Rect place);

    /// The share of a place that lies on fruit. Infinite if it meets text or leaves the picture.
    [[nodiscard]] double hides(cv::Rect place) const;
    /// The place of this size just outside the circle that hides least, if that is no more than `most`.
    [[nodiscard]] std::optional<cv::Rect> beside(const Circle& circle, cv::Size size, double most) const;

private:
    [[nodiscard]] cv::Rect cells_of(cv::Rect place) const;

    cv::Rect image_;
    int cell_;
    cv::Mat1b cells_;
};

}  // namespace circledet
