#include "eval/matching.hpp"

#include <algorithm>
#include <functional>
#include <numbers>
#include <span>

#include "base/parallel.hpp"
#include "eval/box_index.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A label that a prediction overlaps.
struct Candidate {
    int label;
    double iou;
};

/// A photo's labels, as the shapes that the rule compares.
class Targets {
public:
    Targets(const Photo& photo, const MatchRule& rule)
        : photo_(&photo), rule_(rule), index_(label_bounds()) {}

    /// Best first.
    void find(const Detection& prediction, std::vector<Candidate>& found) const {
        const Box square = bounding_square(prediction.circle);
        const Box bounds = by_box() ? cut(prediction.box.value_or(square)) : square;
        found.clear();
        index_.near(bounds, [&](int i) {
            const Label& label = photo_->labels[i];
            const double shared = intersection(bounds, index_.box(i)).area();
            if (shared <= 0 ||
                (!rule_.any_class && !label.any_class && label.class_id != prediction.class_id))
                return;
            if (label.crowd) {
                found.push_back({i, shared / cut(bounds).area()});  // The share of it that the crowd holds.
            } else {
                found.push_back({i, by_box() ? box_iou(bounds, index_.box(i))
                                             : circle_iou(prediction.circle, label.circle)});
            }
        });
        std::ranges::sort(found, std::greater{},
                          [](const Candidate& c) { return std::pair(c.iou, c.label); });
    }

private:
    [[nodiscard]] bool by_box() const { return rule_.overlap == Overlap::box; }
    [[nodiscard]] Box cut(const Box& box) const {
        return photo_->width > 0 ? intersection(box, frame_of(photo_->width, photo_->height)) : box;
    }
    [[nodiscard]] std::vector<Box> label_bounds() const {
        std::vector<Box> bounds;
        bounds.reserve(photo_->labels.size());
        for (const Label& label : photo_->labels)
            bounds.push_back(by_box() || label.crowd ? cut(label.box) : bounding_square(label.circle));
        return bounds;
    }

    const Photo* photo_;
    MatchRule rule_;
    BoxIndex index_;
};

void judge(Verdict& verdict, const std::vector<Candidate>& candidates, const Photo& photo, double own_iou,
           std::vector<std::bitset<iou_levels>>& taken) {
    for (int level = 0; level < iou_levels; ++level) {
        const double needed = level == 0 ? own_iou : 0.5 + 0.05 * (level - 1);
        for (const auto& [label, iou] : candidates) {
            if (iou < needed) break;
            if (!is_required(photo.labels[label])) {
                verdict.ignored[level] = true;
            } else if (!taken[label][level]) {
                taken[label][level] = verdict.hit[level] = true;
                verdict.ignored[level] = false;
                if (level == 0) verdict.label = label;
                break;
            }
        }
    }
}

void judge_photo(const Sample& sample, const MatchRule& rule, std::span<Verdict> verdicts) {
    std::ranges::stable_sort(verdicts, std::greater{}, &Verdict::score);
    const Targets targets(*sample.photo, rule);
    std::vector<std::bitset<iou_levels>> taken(sample.photo->labels.size());
    std::vector<Candidate> candidates;
    for (Verdict& verdict : verdicts) {
        targets.find(sample.predictions[verdict.prediction], candidates);
        judge(verdict, candidates, *sample.photo, rule.min_iou, taken);
    }
}

}  // namespace

Matching match(const std::vector<Sample>& samples, int classes, const MatchRule& rule) {
    Matching matching{.objects = std::vector<int>(rule.any_class ? 1 : classes)};
    std::vector<Verdict>& verdicts = matching.verdicts;
    std::vector<std::size_t> firsts;
    for (int s = 0; s < std::ssize(samples); ++s) {
        const auto& [photo, predictions] = samples[s];
        for (const Label& label : photo->labels) {
            matching.objects.at(rule.any_class ? 0 : label.class_id) += is_required(label) ? 1 : 0;
        }
        firsts.push_back(verdicts.size());
        for (int p = 0; p < std::ssize(predictions); ++p) {
            verdicts.push_back({.score = predictions[p].score,
                                .sample = s,
                                .prediction = p,
                                .class_id = rule.any_class ? 0 : predictions[p].class_id});
        }
    }
    for_each_index(samples.size(), [&](std::size_t s) {
        judge_photo(samples[s], rule, std::span(verdicts).subspan(firsts[s], samples[s].predictions.size()));
    });
    std::ranges::stable_sort(verdicts, std::greater{}, &Verdict::score);
    return matching;
}

}  // namespace circledet
