#include "train/samples/targets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

#include <opencv2/core.hpp>

namespace circledet {
namespace {

/// An object in output cells.
struct Peak {
    cv::Point cell;
    cv::Point2d centre;
    cv::Size2d size;  ///< A box's sides, or twice the radius.
    int class_id;

    [[nodiscard]] double radius() const { return (size.width + size.height) / 4; }
};

struct Gaussian {
    double sigma;
    int reach;  ///< In cells.
};

Gaussian gaussian_for(const Peak& peak, const Encoding& encoding, const LossConfig& loss) {
    if (encoding.relative) {
        const double sigma = std::max(loss.sigma * peak.radius(), 0.5);
        return {sigma, cvCeil(3 * sigma)};
    }
    // CenterNet's width, which the paper leaves to it (TomatoDet, Eq. 3).
    const int reach = cvFloor(0.273 * 2 * peak.radius());
    return {(2 * reach + 1) / 6.0, reach};
}

void set_regression(const Peak& peak, cv::Point cell, double share, const Encoding& encoding,
                    const LossConfig& loss, Targets& targets) {
    auto* values = targets.values.ptr<float>(cell.y, cell.x);
    auto* weights = targets.weights.ptr<float>(cell.y, cell.x);
    std::fill_n(weights, targets.weights.channels(), 0.0F);
    const auto set = [&](int map, double value, double weight) {
        values[map] = static_cast<float>(value);
        weights[map] = static_cast<float>(weight * share);
    };
    const auto coded = [&](double length) { return encoding.relative ? std::log(length) : length; };
    cv::Point2d offset = peak.centre - cv::Point2d(cell);
    if (encoding.relative) offset = (offset - cv::Point2d(0.5, 0.5)) / peak.radius();
    set(0, offset.x, loss.offset_weight);
    set(1, offset.y, loss.offset_weight);
    if (encoding.box) {
        set(2, coded(peak.size.width), loss.size_weight / 2);
        set(3, coded(peak.size.height), loss.size_weight / 2);
    } else {
        set(2 + (encoding.relative ? 0 : peak.class_id), coded(peak.radius()), loss.size_weight);
    }
}

/// How much an object counts. The background under its Gaussian grows with its size; with one fixed weight
/// against that, large objects would learn only low scores.
double emphasis(const Peak& peak, const Encoding& encoding, const LossConfig& loss) {
    constexpr double plain_radius = 4;
    return encoding.relative ? std::pow(std::max(1.0, peak.radius() / plain_radius), loss.size_emphasis) : 1;
}

/// Cells that share one weight in proportion to a Gaussian.
struct Region {
    std::vector<std::pair<cv::Point, double>> cells;
    double total = 0;

    void add(cv::Point cell, double value) {
        cells.emplace_back(cell, value);
        total += value;
    }
};

/// The background weights of a cell that an object eases: in the paper its own class's. With dense targets it
/// eases all, or its many cells would outweigh it in every other class, and rare classes would never score.
std::span<float> eased_negatives(cv::Point cell, const Peak& peak, const Encoding& encoding,
                                 Targets& targets) {
    const std::span all(targets.negative.ptr<float>(cell.y, cell.x), targets.negative.channels());
    return encoding.relative ? all : all.subspan(peak.class_id, 1);
}

void draw_peak(const Peak& peak, const Encoding& encoding, const LossConfig& loss, cv::Mat1d& claimed,
               Targets& targets) {
    // With dense targets all cells near the peak are positive, and more regress the object, as in TTFNet.
    // In the paper the peak alone does both.
    const double positive_from = encoding.relative ? loss.core : 1;
    const double regress_from = encoding.relative ? 0.1 : 1;
    const auto [sigma, reach] = gaussian_for(peak, encoding, loss);
    const cv::Rect area =
        cv::Rect(peak.cell - cv::Point(reach, reach), cv::Size(2 * reach + 1, 2 * reach + 1)) &
        cv::Rect({}, claimed.size());
    Region positive;
    Region regressing;
    for (cv::Point cell = area.tl(); cell.y < area.br().y; ++cell.y) {
        for (cell.x = area.x; cell.x < area.br().x; ++cell.x) {
            const double value = std::exp(-(cell - peak.cell).ddot(cell - peak.cell) / (2 * sigma * sigma));
            const auto spared = static_cast<float>(std::pow(1 - value, loss.focal_beta));
            for (float& negative : eased_negatives(cell, peak, encoding, targets))
                negative = std::min(negative, spared);
            if (value >= positive_from) positive.add(cell, value);
            if (value < regress_from || value < claimed(cell)) continue;
            claimed(cell) = value;
            regressing.add(cell, value);
        }
    }
    const double weight = emphasis(peak, encoding, loss);
    for (const auto& [cell, value] : positive.cells) {
        float& share = targets.positive.ptr<float>(cell.y, cell.x)[peak.class_id];
        share = std::max(share, static_cast<float>(weight * value / positive.total));
        if (!encoding.relative) continue;
        // It counts as much against each other class as for its own.
        auto* negatives = targets.negative.ptr<float>(cell.y, cell.x);
        for (int other = 0; other < targets.negative.channels(); ++other) {
            if (other != peak.class_id) negatives[other] = std::max(negatives[other], share);
        }
    }
    for (const auto& [cell, value] : regressing.cells) {
        set_regression(peak, cell, weight * value / regressing.total, encoding, loss, targets);
    }
}

/// Makes cells neither object nor background.
void ignore(const Box& cells, cv::Mat& negative) {
    const cv::Rect area(cv::Point(cvFloor(cells.x0), cvFloor(cells.y0)),
                        cv::Point(cvCeil(cells.x1), cvCeil(cells.y1)));
    negative(area & cv::Rect({}, negative.size())).reshape(1) = 0;
}

}  // namespace

void draw_targets(std::vector<CropObject> objects, const Encoding& encoding, const LossConfig& loss,
                  Targets& targets) {
    std::ranges::stable_sort(objects, std::greater{},
                             [](const CropObject& object) { return object.circle.radius; });
    const double unit = 1.0 / encoding.stride;
    targets.negative.reshape(1) = 1;
    cv::Mat1d claimed = cv::Mat1d::zeros(targets.positive.size());
    for (const CropObject& object : objects) {
        const Circle& circle = object.circle;
        const Box seen =
            intersection(encoding.box || object.crowd ? object.box : bounding_square(circle), object.frame);
        if (seen.area() == 0 || (!object.crowd && 2 * circle.radius < loss.min_diameter)) continue;
        const cv::Point2d middle((seen.x0 + seen.x1) / 2, (seen.y0 + seen.y1) / 2);
        const bool sliver = std::min(seen.width(), seen.height()) < 0.3 * circle.radius ||
                            std::hypot(middle.x - circle.x, middle.y - circle.y) > circle.radius;
        // Next to the smallest size, neither answer is wrong.
        if (object.crowd || sliver || 2 * circle.radius < 1.3 * loss.min_diameter) {
            ignore({seen.x0 * unit, seen.y0 * unit, seen.x1 * unit, seen.y1 * unit}, targets.negative);
            continue;
        }
        const Peak peak{.cell = {cvFloor(middle.x * unit), cvFloor(middle.y * unit)},
                        .centre = (encoding.box ? middle : cv::Point2d(circle.x, circle.y)) * unit,
                        .size = (encoding.box ? cv::Size2d(seen.width(), seen.height())
                                              : cv::Size2d(2, 2) * circle.radius) *
                                unit,
                        .class_id = object.class_id};
        draw_peak(peak, encoding, loss, claimed, targets);
    }
}

}  // namespace circledet
