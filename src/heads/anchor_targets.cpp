#include "heads/anchor_targets.hpp"

#include <algorithm>

namespace circledet {

AnchorTargets::AnchorTargets(std::span<const AnchorLevel> levels, int side, int classes,
                             const std::vector<CropObject>& objects, const LossConfig& loss)
    : anchors_(lay_anchors(levels, {side, side}, {side, side})) {
    const auto filled = [&](int width, float value) {
        return Tensor{{std::ssize(anchors_), width}, std::vector<float>(anchors_.size() * width, value)};
    };
    std::vector<float>& negative = (targets_["negative"] = filled(1, 1)).values;
    targets_["positive"] = filled(classes, 0);
    targets_["values"] = filled(4, 0);
    auto place = (targets_["anchors"] = filled(4, 0)).values.begin();
    for (const Anchor& anchor : anchors_) {
        for (const double value : {anchor.x, anchor.y, anchor.width, anchor.height})
            *place++ = static_cast<float>(value);
    }
    for (const CropObject& object : objects) {
        const Box seen = visible_part(object, Outline::box);
        const Lesson lesson = lesson_of(object, Outline::box, loss);
        if (lesson == Lesson::object) truths_.push_back({seen, object.class_id});
        for (std::size_t i = 0; lesson == Lesson::none && i < anchors_.size(); ++i) {
            const Box box = anchors_[i].box();
            if (intersection(box, seen).area() >= box.area() / 2) negative[i] = 0;
        }
    }
}

std::span<float> AnchorTargets::row(const char* target, std::size_t anchor) {
    Tensor& tensor = targets_.at(target);
    return std::span(tensor.values).subspan(anchor * tensor.shape[1], tensor.shape[1]);
}

void AnchorTargets::assign(std::size_t anchor, int class_id, const std::array<double, 4>& values) {
    std::ranges::fill(row("positive", anchor), 0.0F);
    row("positive", anchor)[class_id] = 1;
    row("negative", anchor)[0] = 0;
    std::ranges::transform(values, row("values", anchor).begin(),
                           [](double value) { return static_cast<float>(value); });
}

}  // namespace circledet
