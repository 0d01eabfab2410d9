#include "heads/heatmap_targets.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace circledet {
namespace {

Tensor filled(int cells, int maps, float value) {
    return {{cells, cells, maps}, std::vector<float>(static_cast<std::size_t>(cells) * cells * maps, value)};
}

/// Scales the values so that they add up to `total`.
void share_out(std::vector<std::pair<Cell, double>>& cells, double total) {
    double sum = 0;
    for (const auto& [cell, value] : cells) sum += value;
    for (auto& [cell, value] : cells) value = total * value / sum;
}

}  // namespace

HeatmapTargets::HeatmapTargets(int side, int stride, int classes, int value_maps, const LossConfig& loss)
    : cells_(side / stride),
      stride_(stride),
      loss_(loss),
      positive_(filled(cells_, classes, 0)),
      negative_(filled(cells_, classes, 1)),
      values_(filled(cells_, value_maps, 0)),
      weights_(values_),
      claimed_(static_cast<std::size_t>(cells_) * cells_) {}

std::span<float> HeatmapTargets::at(Tensor& tensor, Cell cell) const {
    const std::int64_t maps = tensor.shape[2];
    return std::span(tensor.values).subspan((cell.row * cells_ + cell.column) * maps, maps);
}

void HeatmapTargets::ignore(const Box& pixels) {
    const auto cell = [&](double position) { return std::clamp(static_cast<int>(position), 0, cells_); };
    for (int y = cell(pixels.y0 / stride_); y < cell(std::ceil(pixels.y1 / stride_)); ++y) {
        for (int x = cell(pixels.x0 / stride_); x < cell(std::ceil(pixels.x1 / stride_)); ++x)
            std::ranges::fill(at(negative_, {x, y}), 0.0F);
    }
}

std::vector<Peak> HeatmapTargets::place(std::vector<CropObject> objects, Outline outline) {
    std::ranges::stable_sort(objects, std::greater{},
                             [](const CropObject& object) { return object.circle.radius; });
    std::vector<Peak> peaks;
    for (const CropObject& object : objects) {
        const Box seen = visible_part(object, outline);
        const Lesson lesson = lesson_of(object, outline, loss_);
        if (lesson == Lesson::none) ignore(seen);
        if (lesson != Lesson::object) continue;
        const Cell cell{static_cast<int>((seen.x0 + seen.x1) / 2 / stride_),
                        static_cast<int>((seen.y0 + seen.y1) / 2 / stride_)};
        peaks.push_back({cell, extent_of(object, outline), object.class_id});
    }
    return peaks;
}

std::vector<std::pair<Cell, double>> HeatmapTargets::draw(const Peak& peak, const Bell& spread) {
    std::vector<std::pair<Cell, double>> positive;
    std::vector<std::pair<Cell, double>> regressing;
    for_each_near(peak.cell, spread.reach, cells_, cells_, [&](Cell cell) {
        const double dx = cell.column - peak.cell.column;
        const double dy = cell.row - peak.cell.row;
        const double value = std::exp(-(dx * dx + dy * dy) / (2 * spread.sigma * spread.sigma));
        const auto spared = static_cast<float>(std::pow(1 - value, loss_.focal_beta));
        const std::span<float> negatives = at(negative_, cell);
        for (float& negative : spread.classes_compete ? negatives : negatives.subspan(peak.class_id, 1))
            negative = std::min(negative, spared);
        if (value >= spread.positive_from) positive.emplace_back(cell, value);
        double& claimed = claimed_[cell.row * cells_ + cell.column];
        if (value < spread.regress_from || value < claimed) return;
        claimed = value;
        regressing.emplace_back(cell, value);
    });
    share_out(positive, spread.weight);
    for (const auto& [cell, value] : positive) {
        float& share = at(positive_, cell)[peak.class_id];
        share = std::max(share, static_cast<float>(value));
        const std::span<float> negatives = at(negative_, cell);
        for (int other = 0; spread.classes_compete && other < std::ssize(negatives); ++other) {
            if (other != peak.class_id) negatives[other] = std::max(negatives[other], share);
        }
    }
    share_out(regressing, spread.weight);
    return regressing;
}

void HeatmapTargets::regress(Cell cell, double share, std::array<double, 2> offset,
                             std::span<const double> lengths, int first_length) {
    std::ranges::fill(at(weights_, cell), 0.0F);
    const auto set = [&](std::size_t map, double value, double weight) {
        at(values_, cell)[map] = static_cast<float>(value);
        at(weights_, cell)[map] = static_cast<float>(weight * share);
    };
    set(0, offset[0], loss_.offset_weight);
    set(1, offset[1], loss_.offset_weight);
    for (std::size_t i = 0; i < lengths.size(); ++i)
        set(2 + first_length + i, lengths[i], loss_.size_weight / static_cast<double>(lengths.size()));
}

Targets HeatmapTargets::finish() && {
    Targets targets;
    targets["positive"] = std::move(positive_);
    targets["negative"] = std::move(negative_);
    targets["values"] = std::move(values_);
    targets["weights"] = std::move(weights_);
    return targets;
}

}  // namespace circledet
