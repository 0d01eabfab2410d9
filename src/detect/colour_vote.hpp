#pragma once

#include <array>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/detector.hpp"
#include "model/model_info.hpp"

// Classes that differ by colour take a network thousands of examples, and a linear classifier on the found
// circle's colours a few dozen. A model may hold one, which then votes beside the network.

namespace circledet {

using ColourFeatures = std::array<double, colour_feature_count>;

/// Quantiles of the colours inside a circle, so that a leaf or a highlight moves only some of them.
/// Stored weights refer to these, so they must never change; docs/model-file.md defines them.
ColourFeatures colour_features(const cv::Mat& image, const Circle& circle, ChannelOrder order);

/// The logarithm of each class's probability by colour alone.
std::vector<double> colour_log_probabilities(const ColourWeights& weights, const ColourFeatures& features);

/// The lowest score from which vote_by_colour() can raise a detection to `threshold`.
double lowest_before_vote(double threshold, int classes);

/// Shares each detection's odds of being an object out among the classes anew, and sorts them again.
void vote_by_colour(const ColourWeights& weights, const cv::Mat& image, ChannelOrder order,
                    std::vector<Detection>& found);

}  // namespace circledet
