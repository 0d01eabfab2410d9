#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "heads/dense_head.hpp"
#include "heads/paper_head.hpp"
#include "heads/ssd_heads.hpp"
#include "heads/yolo_head.hpp"
#include "model/model_info.hpp"

namespace circledet {

/// What a network's outputs mean. Each kind gives its maps, makes its targets, has a loss, and decodes. One
/// with anchors makes its targets and decodes through its coding(), and has a rule of suppression.
using Head = std::variant<DenseHead, PaperHead, SsdHead, RetinaHead, YoloHead>;

/// What Encoding::kind may be.
std::vector<std::string_view> head_kinds();

/// Throws Error for a kind that this release does not know.
Head make_head(const Encoding& encoding, int classes);

Head head_of(const ModelInfo& info);

/// The maps that a network must give, in order. Layers that share their weights count once.
std::vector<MapGroup> map_groups(const Head& head);

/// For a square crop of `side` pixels.
Targets make_targets(const Head& head, std::vector<CropObject> objects, int side, const LossConfig& config);

/// The objects that score at least `threshold`, in input pixels and not yet suppressed.
std::vector<Detection> decode(const Head& head, const std::vector<Tensor>& outputs, InputSize image,
                              double threshold);

/// Keeps one detection for each object, best first: by the head's own rule, or else by the model's IoU.
std::vector<Detection> suppress(const Head& head, std::vector<Detection> found, const ModelInfo& info);

/// The logit of the likeliest class at each place, of shape [rows, columns].
Tensor best_logits(const Head& head, const std::vector<Tensor>& outputs, InputSize image);

}  // namespace circledet
