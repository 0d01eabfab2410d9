#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "heads/dense_head.hpp"
#include "heads/paper_head.hpp"
#include "model/model_info.hpp"

namespace circledet {

/// What a network's outputs mean. Each kind gives its maps, makes its targets, has a loss, and decodes.
using Head = std::variant<DenseHead, PaperHead>;

/// What Encoding::kind may be.
std::vector<std::string_view> head_kinds();

/// Throws Error for a kind that this release does not know.
Head make_head(const Encoding& encoding, int classes);

inline Head head_of(const ModelInfo& info) {
    return make_head(info.encoding, info.class_count());
}

/// The maps that a network must give, in order.
std::vector<MapGroup> map_groups(const Head& head);

/// For a square crop of `side` pixels.
Targets make_targets(const Head& head, std::vector<CropObject> objects, int side, const LossConfig& config);

/// The objects that score at least `threshold`, in input pixels and not yet suppressed.
std::vector<Detection> decode(const Head& head, const std::vector<Tensor>& outputs, InputSize image,
                              double threshold);

/// The logit of the likeliest class at each place, of shape [rows, columns].
Tensor best_logits(const Head& head, const std::vector<Tensor>& outputs, InputSize image);

}  // namespace circledet
