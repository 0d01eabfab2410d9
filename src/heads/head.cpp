#include "heads/head.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "circledet/error.hpp"

namespace circledet {
namespace {

template <class... Kind>
std::vector<Head> one_of_each(const std::variant<Kind...>& /*kinds*/, const Encoding& encoding, int classes) {
    return {Kind{classes, encoding.stride, encoding.box ? Outline::box : Outline::circle}...};
}

template <class Kind>
concept HasAnchors = requires(Kind kind) { kind.coding(); };

/// What makes a kind's targets and decodes its outputs.
template <class Kind>
auto coding_of(const Kind& kind) {
    if constexpr (HasAnchors<Kind>) {
        return kind.coding();
    } else {
        return kind;
    }
}

std::string_view kind_of(const Head& head) {
    return std::visit([]<class Kind>(const Kind&) { return Kind::kind; }, head);
}

}  // namespace

std::vector<std::string_view> head_kinds() {
    std::vector<std::string_view> kinds;
    for (const Head& head : one_of_each(Head{}, {}, 1)) kinds.push_back(kind_of(head));
    return kinds;
}

Head make_head(const Encoding& encoding, int classes) {
    for (const Head& head : one_of_each(Head{}, encoding, classes)) {
        if (kind_of(head) == encoding.kind) return head;
    }
    throw Error(fmt::format("the head \"{}\" is not one that this release knows: {}", encoding.kind,
                            fmt::join(head_kinds(), ", ")));
}

Head head_of(const ModelInfo& info) {
    Head head = make_head(info.encoding, info.class_count());
    if (auto* ssd = std::get_if<SsdHead>(&head)) ssd->size = info.anchor_size();
    return head;
}

std::vector<MapGroup> map_groups(const Head& head) {
    return std::visit([](const auto& kind) { return kind.maps(); }, head);
}

Targets make_targets(const Head& head, std::vector<CropObject> objects, int side, const LossConfig& config) {
    return std::visit(
        [&](const auto& kind) { return coding_of(kind).targets(std::move(objects), side, config); }, head);
}

std::vector<Detection> decode(const Head& head, const std::vector<Tensor>& outputs, InputSize image,
                              double threshold) {
    std::vector<Detection> found =
        std::visit([&](const auto& kind) { return coding_of(kind).decode(outputs, image, threshold); }, head);
    std::erase_if(found, [](const Detection& each) {
        const auto& [x, y, radius] = each.circle;
        return !(radius > 0 && std::isfinite(x + y + radius));
    });
    return found;
}

std::vector<Detection> suppress(const Head& head, std::vector<Detection> found, const ModelInfo& info) {
    return std::visit(
        [&]<class Kind>(const Kind&) {
            if constexpr (HasAnchors<Kind>) {
                return suppress_boxes(std::move(found), Kind::suppression, info.threshold);
            } else {
                return suppress(std::move(found), info.suppression_iou);
            }
        },
        head);
}

Tensor best_logits(const Head& head, const std::vector<Tensor>& outputs, InputSize image) {
    return std::visit(
        [&]<class Kind>(const Kind& kind) {
            if constexpr (HasAnchors<Kind>) {
                return kind.coding().best_logits(outputs, image);
            } else {
                return kind.heatmaps(outputs, image).best_logits();
            }
        },
        head);
}

}  // namespace circledet
