#include "train/adapt/colour_fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <opencv2/core.hpp>

#include "detect/colour_vote.hpp"
#include "train/adapt/examples.hpp"

namespace circledet {
namespace {

constexpr int most_of_a_class = 400;
constexpr double least_explained = 0.15;
constexpr int feature_count = colour_feature_count;

cv::Mat1d softmax_of_rows(cv::Mat1d logits) {
    for (int i = 0; i < logits.rows; ++i) {
        cv::Mat1d row = logits.row(i);
        cv::exp(row - *std::ranges::max_element(row), row);
        row /= cv::sum(row)[0];
    }
    return logits;
}

/// Newton's method with Böhning's fixed bound on the curvature, which never overshoots.
ColourWeights regress(const Examples& examples, int classes) {
    constexpr double penalty = 2;  // On the squared weights of the standardised features.
    constexpr int iterations = 200;
    const cv::Mat1d x(examples.size(), feature_count + 1, 1.0);
    std::array<cv::Scalar, feature_count> mean;
    std::array<cv::Scalar, feature_count> deviation;
    for (int f = 0; f < feature_count; ++f) {
        cv::meanStdDev(examples.rows.col(f), mean.at(f), deviation.at(f));
        deviation.at(f)[0] += 0.01;  // A feature that hardly varies here must not rule other photos.
        x.col(f) = (examples.rows.col(f) - mean.at(f)[0]) / deviation.at(f)[0];
    }
    cv::Mat1d wanted(x.rows, classes, 0.0);
    for (int i = 0; i < x.rows; ++i) wanted(i, examples.classes[i]) = 1;
    const cv::Mat1d weighted = x.mul(cv::repeat(examples.balancing_weights(), 1, x.cols)).t();
    cv::Mat1d penalties = penalty * cv::Mat1d::eye(x.cols, x.cols);
    penalties(feature_count, feature_count) = 0.01;
    const cv::Mat1d step = (0.5 * weighted * x + penalties).inv();
    cv::Mat1d w(x.cols, classes, 0.0);
    for (int i = 0; i < iterations; ++i)
        w += step * (weighted * (wanted - softmax_of_rows(x * w)) - penalties * w);

    ColourWeights weights(classes);
    for (int c = 0; c < classes; ++c) {
        weights[c].back() = w(feature_count, c);
        for (int f = 0; f < feature_count; ++f) {
            weights[c].at(f) = w(f, c) / deviation.at(f)[0];
            weights[c].back() -= weights[c].at(f) * mean.at(f)[0];
        }
    }
    return weights;
}

double explained_in_cross_validation(const Examples& examples, int classes) {
    // A class that one fold alone holds cannot be foreseen, and must not decide the whole.
    const double most_surprise = 2 * std::log(classes);
    const cv::Mat1d balance = examples.balancing_weights();
    double surprise = 0;
    for (int fold = 0; fold < Examples::folds; ++fold) {
        const Examples rest = examples.part(fold, false);
        if (rest.size() == 0) return 0;
        const ColourWeights weights = regress(rest, classes);
        for (int i = 0; i < examples.size(); ++i) {
            if (examples.fold[i] != fold) continue;
            ColourFeatures features{};
            std::copy_n(examples.rows[i], features.size(), features.begin());
            surprise +=
                balance(i) *
                std::min(-colour_log_probabilities(weights, features)[examples.classes[i]], most_surprise);
        }
    }
    return 1 - surprise / examples.size() / std::log(classes);
}

}  // namespace

ColourFit fit_colour_vote(const PhotoStore& photos, int classes) {
    if (classes < 2 || classes > most_studied_classes) return {};
    const Examples examples =
        collect_examples(photos, most_of_a_class, [](const cv::Mat& image, const Circle& circle) {
            ColourFeatures features = colour_features(image, circle, ChannelOrder::bgr);
            return cv::Mat1d(1, feature_count, features.data()).clone();
        });
    // The vote would silence a class that it has no example of.
    if (std::ssize(std::set(examples.classes.begin(), examples.classes.end())) < classes) return {};
    const double explained = explained_in_cross_validation(examples, classes);
    return {explained >= least_explained ? regress(examples, classes) : ColourWeights{}, explained};
}

}  // namespace circledet
