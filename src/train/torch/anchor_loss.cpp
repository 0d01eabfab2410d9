// The losses of the heads that AnchorTargets collects for.

#include <numbers>

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/zeros.h>

#include "heads/hard_examples.hpp"
#include "heads/ssd_heads.hpp"
#include "heads/yolo_head.hpp"
#include "train/torch/loss.hpp"

namespace circledet {
namespace {

/// Every `step`th output from `first` on, as [crops, anchors, width].
at::Tensor by_anchor(const LossInput& input, std::size_t first, std::size_t step, int width) {
    std::vector<at::Tensor> levels;
    for (std::size_t i = first; i < input.outputs.size(); i += step)
        levels.push_back(
            input.outputs[i].permute({0, 2, 3, 1}).reshape({input.outputs[i].size(0), -1, width}));
    return at::cat(levels, 1);
}

at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& wanted) {
    return (1 - wanted) * logits - at::log_sigmoid(logits);
}

/// What both SSD heads work from. Each is of shape [crops, anchors, values].
struct SsdBatch {
    at::Tensor codes;
    at::Tensor logits;
    at::Tensor classes;
    at::Tensor positive;
    at::Tensor negative;

    SsdBatch(const LossInput& input, int class_count)
        : codes(by_anchor(input, 0, 2, 4)),
          logits(by_anchor(input, 1, 2, 1 + class_count)),
          classes(input.targets.at("positive")),
          positive(classes.sum(2, true)),
          negative(input.targets.at("negative")) {}
};

/// `chosen` weighs each anchor.
LossTerms ssd_terms(const LossInput& input, double box_weight, const SsdBatch& batch,
                    const at::Tensor& class_losses, const at::Tensor& chosen) {
    const at::Tensor count = batch.positive.sum().clamp_min(1);
    const at::Tensor errors = at::huber_loss(batch.codes, input.targets.at("values"), at::Reduction::None);
    LossTerms terms;
    terms["class"] = (class_losses * chosen * (batch.positive + batch.negative)).sum() / count;
    terms["circle"] =
        box_weight * input.config.size_weight * (errors * chosen * batch.positive).sum() / count;
    return terms;
}

/// 1 for the anchors that hard_examples() picks in each crop, and 0 for the rest.
at::Tensor mined(const LossInput& input, const SsdBatch& batch, const at::Tensor& class_losses) {
    const at::NoGradGuard no_gradient;
    const at::Tensor table =
        at::cat({batch.codes, input.targets.at("anchors"), class_losses, batch.positive, batch.negative}, 2)
            .cpu();
    const auto rows = table.accessor<float, 3>();
    const at::Tensor chosen = at::zeros({table.size(0), table.size(1), 1});
    auto marks = chosen.accessor<float, 3>();
    std::vector<Example> examples(table.size(1));
    for (std::int64_t crop = 0; crop < table.size(0); ++crop) {
        for (std::int64_t i = 0; i < table.size(1); ++i) {
            const auto row = rows[crop][i];
            examples[i] = {box_of({row[0], row[1], row[2], row[3]}, {row[4], row[5], row[6], row[7]}), row[8],
                           row[9] > 0, row[10] > 0};
        }
        for (const std::size_t i : hard_examples(examples, input.config.least_negatives))
            marks[crop][static_cast<std::int64_t>(i)][0] = 1;
    }
    return chosen.to(class_losses.device());
}

/// Boxes, with x and y along the last axis of both.
struct Boxes {
    at::Tensor centre;
    at::Tensor size;

    [[nodiscard]] at::Tensor low() const { return centre - size / 2; }
    [[nodiscard]] at::Tensor high() const { return centre + size / 2; }
    [[nodiscard]] at::Tensor area() const { return size.select(-1, 0) * size.select(-1, 1); }
    [[nodiscard]] at::Tensor slant() const { return size.select(-1, 0).atan2(size.select(-1, 1)); }
};

/// From rows of a centre, a width and a height.
Boxes boxes_in(const at::Tensor& rows) {
    return {rows.slice(-1, 0, 2), rows.slice(-1, 2, 4)};
}

at::Tensor iou(const Boxes& a, const Boxes& b) {
    const at::Tensor shared =
        Boxes{{}, (a.high().minimum(b.high()) - a.low().maximum(b.low())).relu()}.area();
    return shared / (a.area() + b.area() - shared);
}

/// Zheng et al., 2020.
at::Tensor complete_iou_loss(const Boxes& a, const Boxes& b) {
    const at::Tensor miss = 1 - iou(a, b);
    const at::Tensor around = a.high().maximum(b.high()) - a.low().minimum(b.low());
    const at::Tensor distance = (a.centre - b.centre).square().sum(-1) / around.square().sum(-1);
    const at::Tensor shape = ((a.slant() - b.slant()) * (2 / std::numbers::pi)).square();
    return miss + distance + (shape / (miss + shape + 1e-6)).detach() * shape;
}

/// The rows of `raw` as boxes in pixels. Darknet takes a box's gradient in shares of the image, and hands it
/// to the outputs without the slopes of the sigmoid, the cell and the anchor. Its weight of 0.07 suits only
/// that gradient, which is up to a hundred times the true one.
at::Tensor yolo_boxes(const at::Tensor& raw, const at::Tensor& anchors, const at::Tensor& strides) {
    constexpr double darknets_side = 416;
    const at::Tensor shift = raw.slice(2, 0, 2);
    const at::Tensor growth = raw.slice(2, 2, 4).clamp(-8, 8).exp();
    const Boxes start = boxes_in(anchors);
    const at::Tensor boxes = at::cat(
        {start.centre + YoloCoding::centre_reach * (shift.sigmoid() - 0.5) * strides, start.size * growth},
        2);
    const at::Tensor steered = at::cat({shift, growth}, 2);
    return boxes.detach() + darknets_side * (steered - steered.detach());
}

/// 1 for the predictions that all but are an object, and so are no background; 0 for the rest.
at::Tensor near_misses(const at::Tensor& boxes, const at::Tensor& logits, const at::Tensor& truths,
                       const at::Tensor& positive) {
    const at::NoGradGuard no_gradient;
    const at::Tensor near = at::zeros(positive.sizes(), positive.options());
    for (std::int64_t crop = 0; crop < boxes.size(0); ++crop) {
        const at::Tensor own = truths[crop].index_select(0, positive[crop].nonzero().flatten());
        if (own.size(0) > 0)
            near[crop].copy_(iou(boxes_in(boxes[crop].unsqueeze(1)), boxes_in(own)).amax(1) > 0.7);
    }
    return near * (logits.amax(2).sigmoid() > 0.25);
}

}  // namespace

LossTerms SsdHead::loss(const LossInput& input) const {
    const SsdBatch batch(input, classes);
    const at::Tensor losses =
        cross_entropy(batch.logits, at::cat({1 - batch.positive, batch.classes}, 2)).sum(2, true);
    // Mining skips values that are not numbers, which must still stop the run. Times 0, they do.
    return ssd_terms(input, 1, batch, losses, mined(input, batch, losses));
}

LossTerms RetinaHead::loss(const LossInput& input) const {
    constexpr double objects_share = 0.25;
    const SsdBatch batch(input, classes);
    const at::Tensor wanted = at::cat({0 * batch.positive, batch.classes}, 2);
    const at::Tensor balance = wanted * objects_share + (1 - wanted) * (1 - objects_share);
    const at::Tensor error = (batch.logits.sigmoid() - wanted).abs();
    return ssd_terms(input, 1.0 / 4, batch,
                     balance * error.pow(input.config.focal_alpha) * cross_entropy(batch.logits, wanted),
                     batch.positive.new_ones({}));
}

LossTerms YoloHead::loss(const LossInput& input) const {
    const at::Tensor raw = by_anchor(input, 0, 1, 5 + classes);
    const at::Tensor logits = raw.slice(2, 5);
    const at::Tensor& truths = input.targets.at("values");
    const at::Tensor positive = input.targets.at("positive").sum(2);
    const std::int64_t crops = raw.size(0);

    const at::Tensor strides = raw.new_full({raw.size(1), 1}, stride);
    strides.slice(0, 0, input.outputs[0][0].numel() / (5 + classes)).mul_(2);
    const at::Tensor boxes = yolo_boxes(raw, input.targets.at("anchors"), strides);
    const at::Tensor negative =
        input.targets.at("negative").squeeze(2) * (1 - near_misses(boxes, logits, truths, positive));
    const at::Tensor matched = positive.flatten().nonzero().flatten();
    const auto at_objects = [&](const at::Tensor& all) { return all.flatten(0, 1).index_select(0, matched); };

    LossTerms terms;
    terms["objectness"] = (cross_entropy(raw.select(2, 4), positive) * (positive + negative)).sum() / crops;
    terms["class"] =
        cross_entropy(at_objects(logits), at_objects(input.targets.at("positive"))).sum() / crops;
    terms["circle"] = 0.07 * input.config.size_weight *
                      complete_iou_loss(boxes_in(at_objects(boxes)), boxes_in(at_objects(truths))).sum() /
                      crops;
    return terms;
}

}  // namespace circledet
