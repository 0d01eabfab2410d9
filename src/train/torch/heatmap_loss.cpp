// The losses of the heads that HeatmapTargets draws for.

#include <ATen/TensorOperators.h>
#include <ATen/ops/log_sigmoid.h>

#include "heads/dense_head.hpp"
#include "heads/paper_head.hpp"
#include "train/torch/loss.hpp"

namespace circledet {
namespace {

/// The focal loss, summed (TomatoDet, Eq. 12). Working from the logits keeps it finite, with a gradient,
/// however sure the network is.
at::Tensor focal_loss(const at::Tensor& logits, const at::Tensor& positive, const at::Tensor& negative,
                      double alpha) {
    const at::Tensor score = logits.sigmoid();
    const at::Tensor log_score = at::log_sigmoid(logits);
    return -(positive * (1 - score).pow(alpha) * log_score +
             negative * score.pow(alpha) * (log_score - logits))
                .sum();
}

/// The cross-entropy between the classes, summed over the objects' cells. The focal loss spends nearly all
/// its gradient on where objects are, and alone is slow to part classes that look alike.
at::Tensor class_loss(const at::Tensor& logits, const at::Tensor& positive) {
    // People disagree on borderline objects, and a network that has to be sure of them learns them by heart.
    constexpr double smoothing = 0.1;
    const at::Tensor cells = positive.flatten(0, 2).any(1).nonzero().flatten();
    const at::Tensor shares = positive.flatten(0, 2).index_select(0, cells);
    const at::Tensor wanted = shares.lerp(shares.mean(1, true), smoothing);
    return -(wanted * logits.flatten(0, 2).index_select(0, cells).log_softmax(1)).sum();
}

LossTerms heatmap_loss(const LossInput& input, int classes, double class_weight, bool classes_apart) {
    const at::Tensor maps = input.outputs.at(0).permute({0, 2, 3, 1});
    const std::vector<at::Tensor> parts = maps.split_with_sizes({classes, maps.size(3) - classes}, 3);
    const at::Tensor logits = parts[0].contiguous();
    const at::Tensor& positive = input.targets.at("positive");
    const at::Tensor count = positive.sum().clamp_min(1);
    LossTerms terms;
    const at::Tensor& negative = input.targets.at("negative");
    const double alpha = input.config.focal_alpha;
    // Apart, an object counts as found whichever class it is taken for, so new classes cost no objects.
    terms["heatmap"] =
        (classes_apart ? focal_loss(logits.logsumexp(3), positive.amax(3), negative.amin(3), alpha)
                       : focal_loss(logits, positive, negative, alpha)) /
        count;
    if (classes > 1 && class_weight > 0) {
        const at::Tensor known = classes_apart ? positive * input.targets.at("classes known") : positive;
        terms["class"] = class_weight * class_loss(logits, known) / known.sum().clamp_min(1);
    }
    // TomatoDet, Eq. 13 to 15: the weights hold the two lambdas.
    terms["circle"] =
        ((parts[1].contiguous() - input.targets.at("values")).abs() * input.targets.at("weights")).sum() /
        count;
    return terms;
}

/// Draws the dense head's maps towards a teacher's: the scores by their divergence in every cell, and the
/// circles where the teacher sees an object.
void add_teaching(const LossInput& input, int classes, LossTerms& terms) {
    const at::Tensor& ours = input.outputs.at(0);
    const at::Tensor& theirs = input.taught.at(0);
    const at::Tensor logits = ours.slice(1, 0, classes);
    const at::Tensor wanted_logits = theirs.slice(1, 0, classes);
    const at::Tensor wanted = wanted_logits.sigmoid();
    // An object's cells grow with the square of its radius, and large objects would be all that is learned.
    const at::Tensor by_size = (2 * theirs.slice(1, classes + 2).mean(1, true).neg().exp()).clamp_max(1);
    const at::Tensor on_objects = by_size * wanted.amax(1, true).square();
    const at::Tensor scale = input.config.teacher_weight / on_objects.sum().clamp_min(1);
    const at::Tensor divergence =
        at::log_sigmoid(-wanted_logits) - at::log_sigmoid(-logits) + wanted * (wanted_logits - logits);
    terms["taught heatmap"] = scale * (by_size * divergence).sum();
    terms["taught circle"] =
        scale * (on_objects * (ours.slice(1, classes) - theirs.slice(1, classes)).abs()).sum();
}

}  // namespace

LossTerms DenseHead::loss(const LossInput& input) const {
    LossTerms terms = heatmap_loss(input, classes, input.config.class_weight, input.config.classes_apart);
    if (!input.taught.empty()) add_teaching(input, classes, terms);
    return terms;
}

LossTerms PaperHead::loss(const LossInput& input) const {
    return heatmap_loss(input, classes, 0, false);
}

}  // namespace circledet
