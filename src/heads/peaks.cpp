#include "heads/peaks.hpp"

#include <algorithm>

#include "circledet/error.hpp"

namespace circledet {
namespace {

/// Most rows hold nothing. This loop has no branch, so that compilers vectorise it.
bool reaches(const float* values, int count, float floor) {
    int hits = 0;
    for (int i = 0; i < count; ++i) hits += static_cast<int>(values[i] >= floor);
    return hits > 0;
}

}  // namespace

Heatmaps::Heatmaps(const Tensor& output, int maps, int classes, int stride, InputSize image)
    : output_(&output),
      classes_(classes),
      columns_((image.width + stride - 1) / stride),
      rows_((image.height + stride - 1) / stride) {
    const std::vector<std::int64_t>& shape = output.shape;
    if (shape.size() != 3 || shape[0] != maps || shape[1] < rows_ || shape[2] < columns_)
        throw Error("the network's output does not fit the head that the model names");
}

std::vector<double> Heatmaps::logits(Cell cell, int reach) const {
    std::vector<double> sums(classes_);
    int count = 0;
    for_each_near(cell, reach, columns_, rows_, [&](Cell near) {
        for (int c = 0; c < classes_; ++c) sums[c] += at(c, near);
        ++count;
    });
    for (double& sum : sums) sum /= count;
    return sums;
}

Tensor Heatmaps::best_logits() const {
    Tensor best{{rows_, columns_}, std::vector<float>(static_cast<std::size_t>(rows_) * columns_, -INFINITY)};
    for (int c = 0; c < classes_; ++c) {
        for (int y = 0; y < rows_; ++y) {
            float* into = &best.values[static_cast<std::size_t>(y) * columns_];
            std::transform(into, into + columns_, row(c, y), into,
                           [](float a, float b) { return std::max(a, b); });
        }
    }
    return best;
}

std::vector<Cell> Heatmaps::peaks(double threshold) const {
    // A little under the threshold's logit; the score itself decides.
    const auto floor = static_cast<float>(std::log(threshold / (1 - threshold)) - 1e-3);
    const auto best = [&](Cell cell) {
        double logit = at(0, cell);
        for (int c = 1; c < classes_; ++c) logit = std::max(logit, at(c, cell));
        return logit;
    };
    std::vector<Cell> found;
    for (int y = 0; y < rows_; ++y) {
        bool any = false;
        for (int c = 0; c < classes_ && !any; ++c) any = reaches(row(c, y), columns_, floor);
        for (int x = 0; any && x < columns_; ++x) {
            const double logit = best({x, y});
            if (logit < floor) continue;
            bool highest = true;
            for_each_near({x, y}, 1, columns_, rows_,
                          [&](Cell near) { highest = highest && best(near) <= logit; });
            if (highest && sigmoid(logit) >= threshold) found.push_back({x, y});
        }
    }
    return found;
}

Detection classified(const std::vector<double>& votes, double peak) {
    const auto winner = std::ranges::max_element(votes);
    Detection detection{.score = sigmoid(peak), .class_id = static_cast<int>(winner - votes.begin())};
    if (votes.size() == 1) return detection;
    for (const double vote : votes) detection.class_scores.push_back(sigmoid(peak + (vote - *winner)));
    return detection;
}

}  // namespace circledet
