#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "train/samples/photo_store.hpp"

namespace circledet {

/// Labelled objects with a row of numbers each, for the small classifiers that study a set's classes.
struct Examples {
    static constexpr int folds = 4;

    cv::Mat1d rows;
    std::vector<int> classes;
    std::vector<int> fold;  ///< For cross-validation. The objects of one photo share one.

    [[nodiscard]] int size() const { return rows.rows; }
    /// Those inside a fold, or those outside it.
    [[nodiscard]] Examples part(int which, bool inside) const;
    /// A weight for each, such that all classes weigh the same and the mean is 1.
    [[nodiscard]] cv::Mat1d balancing_weights() const;
};

/// Studying more classes than this would take long, and tell little.
inline constexpr int most_studied_classes = 20;

using Describe = std::function<cv::Mat1d(const cv::Mat& image, const Circle& circle)>;

/// Describes up to `most_of_a_class` objects of each class, spread over the photos. Only if people labelled
/// none of the photos do a model's labels count.
Examples collect_examples(const PhotoStore& photos, int most_of_a_class, const Describe& describe);

}  // namespace circledet
