#include "train/adapt/class_cues.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "base/statistics.hpp"
#include "train/adapt/examples.hpp"

namespace circledet {
namespace {

constexpr int most_examples = 600;
constexpr int side = 12;
constexpr int pattern_length = 3 * side * side;
/// A row holds an object's pattern, then its mean colour, then the logarithm of its radius.
constexpr int look_length = pattern_length + 3;

cv::Mat1d describe(const cv::Mat& image, const Circle& circle) {
    const int across = std::max(2, cvRound(2.2 * circle.radius));
    cv::Mat patch;
    cv::getRectSubPix(image, {std::min(across, image.cols), std::min(across, image.rows)},
                      cv::Point2d(circle.x - 0.5, circle.y - 0.5), patch, CV_32F);
    cv::resize(patch, patch, {side, side}, 0, 0, cv::INTER_AREA);
    const cv::Scalar colour = cv::mean(patch);
    patch -= colour;
    constexpr double noise = 4;
    cv::Mat1d row(1, look_length + 1);
    patch.reshape(1, 1).convertTo(row.colRange(0, pattern_length), CV_64F,
                                  1 / (cv::norm(patch) + noise * std::sqrt(pattern_length)));
    for (int c = 0; c < 3; ++c) row(pattern_length + c) = colour[c] / 128;
    row(look_length) = std::log(circle.radius);
    return row;
}

enum View : std::uint8_t { upright, quarter_turn, half_turn, three_quarter_turn, mirrored, view_count };

cv::Mat1f looks_of(const cv::Mat1d& rows, int view) {
    const cv::Mat1f looks = rows.colRange(0, look_length);
    cv::Mat1f seen = looks.clone();
    for (int i = 0; view != upright && i < rows.rows; ++i) {
        const cv::Mat from = looks.row(i).colRange(0, pattern_length).reshape(3, side);
        cv::Mat to = seen.row(i).colRange(0, pattern_length).reshape(3, side);
        if (view == mirrored) {
            cv::flip(from, to, 1);
        } else {
            cv::rotate(from, to, cv::ROTATE_90_CLOCKWISE + view - quarter_turn);
        }
    }
    return seen;
}

/// Kernel ridge regression on the objects' looks.
class LookClassifier {
public:
    LookClassifier(const Examples& examples, int classes) : known_(looks_of(examples.rows, upright)) {
        cv::Mat1d wanted(examples.size(), classes, 0.0);
        for (int i = 0; i < examples.size(); ++i) wanted(i, examples.classes[i]) = 1;
        const cv::Mat1d system = likeness(known_) + cv::Mat::diag(0.3 / examples.balancing_weights());
        cv::solve(system, wanted, weights_, cv::DECOMP_CHOLESKY);
    }

    [[nodiscard]] std::vector<int> classify(const cv::Mat1f& looks) const {
        const cv::Mat1d votes = likeness(looks) * weights_;
        cv::Mat1i winners;
        cv::reduceArgMax(votes, winners, 1);
        return {winners.begin(), winners.end()};
    }

private:
    [[nodiscard]] cv::Mat1d likeness(const cv::Mat1f& looks) const {
        cv::Mat distances;
        cv::batchDistance(looks, known_, distances, CV_32F, cv::noArray(), cv::NORM_L2SQR);
        cv::exp(-distances, distances);
        return distances;
    }

    cv::Mat1f known_;
    cv::Mat1d weights_;
};

/// What the classifier made of each example while it had not learned that example's fold.
struct Verdicts {
    std::vector<int> truth;
    std::vector<double> log_radius;
    std::array<std::vector<int>, view_count> named;
};

Verdicts cross_validate(const Examples& examples, int classes) {
    Verdicts verdicts;
    for (int fold = 0; fold < Examples::folds; ++fold) {
        const Examples rest = examples.part(fold, false);
        const Examples held = examples.part(fold, true);
        if (rest.size() == 0 || held.size() == 0) continue;
        std::ranges::copy(held.classes, std::back_inserter(verdicts.truth));
        std::ranges::copy(held.rows.col(look_length), std::back_inserter(verdicts.log_radius));
        const LookClassifier classifier(rest, classes);
        for (int view = 0; view < view_count; ++view) {
            std::ranges::copy(classifier.classify(looks_of(held.rows, view)),
                              std::back_inserter(verdicts.named.at(view)));
        }
    }
    return verdicts;
}

/// Whether a view has many of class `from` named `to` that were named rightly before, and far more than go
/// the other way (McNemar's test).
bool turns_into(const Verdicts& verdicts, View view, int from, int to) {
    int count = 0;
    int there = 0;
    int back = 0;
    for (std::size_t i = 0; i < verdicts.truth.size(); ++i) {
        if (verdicts.truth[i] != from) continue;
        const int before = verdicts.named[upright][i];
        const int after = verdicts.named.at(view)[i];
        ++count;
        there += before == from && after == to ? 1 : 0;
        back += before == to && after == from ? 1 : 0;
    }
    return there - back > 0.3 * count && there - back >= 2 * std::sqrt(there + back);
}

/// Light from above makes any class harder to name in a turned view. But only classes that differ by
/// direction turn into each other.
bool swap_in(const Verdicts& verdicts, View view, View undone, int one, int other) {
    return turns_into(verdicts, view, one, other) && turns_into(verdicts, undone, other, one);
}

/// Whether nearly all of one class are larger than nearly all of another, for which their looks often pass.
bool differ_by_size(const Verdicts& verdicts, int small, int large) {
    std::array<std::vector<double>, 2> radii;
    int confused = 0;
    for (std::size_t i = 0; i < verdicts.truth.size(); ++i) {
        const int truth = verdicts.truth[i];
        if (truth != small && truth != large) continue;
        radii.at(truth == large ? 1 : 0).push_back(verdicts.log_radius[i]);
        confused += verdicts.named[upright][i] == (truth == large ? small : large) ? 1 : 0;
    }
    constexpr std::size_t least_examples = 8;
    const std::size_t fewer = std::min(radii[0].size(), radii[1].size());
    return fewer >= least_examples && ratio(confused, fewer) > 0.1 &&
           quantile(std::move(radii[0]), 0.85) < quantile(std::move(radii[1]), 0.15);
}

}  // namespace

ClassCues find_class_cues(const PhotoStore& photos, int classes) {
    if (classes < 2 || classes > most_studied_classes) return {};
    const Verdicts verdicts =
        cross_validate(collect_examples(photos, most_examples / classes, describe), classes);

    ClassCues cues;
    for (int one = 0; one < classes; ++one) {
        for (int other = 0; other < classes; ++other) {
            if (one == other) continue;
            cues.handedness |= swap_in(verdicts, mirrored, mirrored, one, other);
            cues.direction |= swap_in(verdicts, half_turn, half_turn, one, other) ||
                              swap_in(verdicts, quarter_turn, three_quarter_turn, one, other);
            cues.size |= differ_by_size(verdicts, one, other);
        }
    }
    return cues;
}

}  // namespace circledet
