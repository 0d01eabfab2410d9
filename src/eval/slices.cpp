#include "eval/slices.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numbers>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "dataset/read_photo.hpp"
#include "eval/box_index.hpp"
#include "eval/curves.hpp"

namespace circledet {
namespace {

using Photos = std::vector<const Photo*>;

/// For each photo, the squares around its labels.
using Indexes = std::shared_ptr<const std::vector<BoxIndex>>;

Indexes index_labels(const Photos& photos) {
    auto indexes = std::make_shared<std::vector<BoxIndex>>();
    for (const Photo* photo : photos) {
        std::vector<Box> squares(photo->labels.size());
        std::ranges::transform(photo->labels, squares.begin(), bounding_square, &Label::circle);
        indexes->emplace_back(std::move(squares));
    }
    return indexes;
}

/// By its centre, in ever wider squares. Null if there are no labels.
const Label* nearest_label(const Photo& photo, const BoxIndex& index, const Circle& circle) {
    for (int doublings = 0; !photo.labels.empty() && doublings < 40; doublings += 2) {
        const double reach = std::ldexp(circle.radius + 1, doublings);
        std::pair nearest(reach, -1);
        index.near(bounding_square({circle.x, circle.y, reach}), [&](int i) {
            const Circle& other = photo.labels[i].circle;
            nearest = std::min(nearest, {std::hypot(other.x - circle.x, other.y - circle.y), i});
        });
        if (nearest.second >= 0) return &photo.labels[nearest.second];
    }
    return nullptr;
}

Slice named(std::string name, std::string source, std::string method,
            const std::vector<std::string>& parts = {}) {
    Slice slice{std::move(name), std::move(source), std::move(method)};
    for (const std::string& part : parts) slice.parts.push_back({.name = part});
    return slice;
}

/// A label's attribute, or else its photo's, in lower case.
std::string attribute(const Photo& photo, const Label* label, std::initializer_list<std::string_view> keys) {
    for (const Attributes* attributes :
         {label != nullptr ? &label->attributes : &photo.attributes, &photo.attributes}) {
        for (const auto& [key, value] : *attributes) {
            if (std::ranges::find(keys, lower_case(key)) != keys.end()) return lower_case(trimmed(value));
        }
    }
    return "";
}

/// Slices by what `value_of` reads from the labels; it has no parts if that is always empty.
Slicer by_attribute(Slice slice, const Photos& photos, const Indexes& indexes,
                    const std::function<std::string(const Photo&, const Label*)>& value_of) {
    constexpr std::size_t most_parts = 12;
    std::map<std::string, int> parts;
    for (const Photo* photo : photos) {
        for (const Label& label : photo->labels) parts[value_of(*photo, &label)];
    }
    parts.erase("");
    if (parts.size() > most_parts) parts.clear();
    for (auto& [name, index] : parts) {
        index = static_cast<int>(slice.parts.size());
        slice.parts.push_back({.name = name});
    }
    slice.method += " A false alarm counts with the nearest label.";
    return {slice,
            [&photos, indexes, parts, value_of](std::size_t i, const Circle& circle, const Label* label) {
                if (label == nullptr) label = nearest_label(*photos[i], (*indexes)[i], circle);
                const auto part = parts.find(value_of(*photos[i], label));
                return part == parts.end() ? -1 : part->second;
            }};
}

/// The brightest channel of each pixel, in a small copy: enough to judge light by, and cheap to keep.
cv::Mat brightness_map(const Photo& photo) {
    constexpr int side = 128;
    std::vector<cv::Mat> channels;
    cv::split(resized(read_photo(photo, side).pixels, side), channels);
    return cv::max(cv::Mat(cv::max(channels[0], channels[1])), channels[2]);
}

Slicer by_lighting(const Photos& photos, const Indexes& indexes) {
    Slicer labelled = by_attribute(named("lighting", "labelled", "By the attribute lighting."), photos,
                                   indexes, [](const Photo& photo, const Label* label) {
                                       return attribute(photo, label, {"lighting", "light", "illumination"});
                                   });
    if (!labelled.slice.parts.empty()) return labelled;

    const auto maps = std::make_shared<std::vector<cv::Mat>>(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        try {
            if (photos[i]->readable) (*maps)[i] = brightness_map(*photos[i]);
        } catch (const Error&) {
            (*maps)[i].release();  // Detection files can be scored without the pixels.
        }
    });
    if (std::ranges::all_of(*maps, &cv::Mat::empty))
        return {named("lighting", "missing", "The labels do not give it, and the photos are not there.")};
    return {named("lighting", "derived",
                  "Derived from the pixels: sunlight where the middle of the object is over half of full "
                  "brightness. "
                  "Exposure and dark fruit affect this.",
                  {"shade", "sunlight"}),
            [&photos, maps](std::size_t i, const Circle& circle, const Label*) {
                const cv::Mat& map = (*maps)[i];
                if (map.empty()) return -1;
                const double scale = ratio(map.cols, photos[i]->width);
                const Box middle =
                    bounding_square({circle.x * scale, circle.y * scale, 0.6 * circle.radius * scale});
                const auto range = [](double low, double high, int size) {
                    const int first = std::clamp(cvRound(low), 0, size - 1);
                    return cv::Range(first, std::clamp(cvRound(high), first + 1, size));
                };
                return cv::mean(map(range(middle.y0, middle.y1, map.rows),
                                    range(middle.x0, middle.x1, map.cols)))[0] > 127.5
                           ? 1
                           : 0;
            }};
}

Slicer by_occlusion(const Photos& photos, const Indexes& indexes) {
    Slicer graded = by_attribute(
        named("occlusion", "labelled", "By the attribute occlusion: severe is over half hidden."), photos,
        indexes, [](const Photo& photo, const Label* label) -> std::string {
            std::string value = attribute(photo, label, {"occlusion", "hidden"});
            const std::optional<double> share = to_number(value.substr(0, value.find('%')));
            if (!share) return value;
            return *share > (*share > 1 || value.ends_with('%') ? 50 : 0.5) ? "severe" : "slight";
        });
    if (!graded.slice.parts.empty()) return graded;
    Slicer flagged = by_attribute(
        named("occlusion", "labelled", "By the flag occluded, which does not say how much is hidden."),
        photos, indexes, [](const Photo& photo, const Label* label) {
            return is_true(attribute(photo, label, {"occluded"})) ? "occluded" : "not occluded";
        });
    // Tools write occluded=0 whether or not anyone looked.
    if (!flagged.slice.parts.empty() && flagged.slice.parts[0].name == "occluded") return flagged;
    return {
        named("occlusion", "missing", "The labels do not mark it, and what a leaf hides cannot be derived.")};
}

Slicer by_size(const Photos& photos) {
    std::vector<double> diameters;
    for (const Photo* photo : photos) {
        for (const Label& label : photo->labels) diameters.push_back(2 * label.circle.radius);
    }
    const double low = std::round(quantile(diameters, 1.0 / 3));
    const double high = std::round(quantile(std::move(diameters), 2.0 / 3));
    return {named("size", "derived", "Derived from the diameter, in thirds of the labels.",
                  {fmt::format("under {} px", low), fmt::format("{} to {} px", low, high),
                   fmt::format("over {} px", high)}),
            [low, high](std::size_t, const Circle& circle, const Label*) {
                return static_cast<int>(2 * circle.radius >= low) +
                       static_cast<int>(2 * circle.radius > high);
            }};
}

Slicer by_overlap(const Photos& photos, const Indexes& indexes) {
    return {named("overlap", "derived",
                  "Derived from the circles: overlapping if a tenth of its area lies in another label.",
                  {"apart", "overlapping"}),
            [&photos, indexes](std::size_t i, const Circle& circle, const Label* label) {
                const double enough = 0.1 * std::numbers::pi * circle.radius * circle.radius;
                bool overlapping = false;
                (*indexes)[i].near(bounding_square(circle), [&](int near) {
                    const Label& other = photos[i]->labels[near];
                    overlapping = overlapping || (&other != label && !other.crowd &&
                                                  intersection_area(circle, other.circle) > enough);
                });
                return static_cast<int>(overlapping);
            }};
}

Slicer by_edge(const Photos& photos) {
    return {named("frame edge", "derived", "Derived from the circles: cut if it reaches the frame.",
                  {"inside", "cut"}),
            [&photos](std::size_t i, const Circle& circle, const Label*) {
                if (photos[i]->width == 0) return -1;
                const Box square = bounding_square(circle);
                return intersection(square, {1, 1, photos[i]->width - 1.0, photos[i]->height - 1.0}) == square
                           ? 0
                           : 1;
            }};
}

}  // namespace

std::vector<Slicer> make_slicers(const Photos& photos) {
    const Indexes indexes = index_labels(photos);
    return {by_lighting(photos, indexes), by_occlusion(photos, indexes), by_size(photos),
            by_overlap(photos, indexes), by_edge(photos)};
}

Breakdown breakdown(std::string name, const Matching& matching, double threshold) {
    return {std::move(name), counts_at(matching, threshold), average_precision(matching),
            precision_recall(matching.verdicts, matching.objects[0])};
}

Slice score_slice(const Slicer& slicer, const std::vector<Sample>& samples, const Matching& matching,
                  double threshold) {
    Slice slice = slicer.slice;
    if (slice.parts.empty()) return slice;
    std::vector<Matching> parts(slice.parts.size(), {.objects = {0}});
    std::vector<std::vector<int>> part_of_label(samples.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
        for (const Label& label : samples[i].photo->labels) {
            const int part = part_of_label[i].emplace_back(slicer.part_of(i, label.circle, &label));
            if (part >= 0 && is_required(label)) ++parts[part].objects[0];
        }
    }
    for (const Verdict& verdict : matching.verdicts) {
        const Circle& circle = samples[verdict.sample].predictions[verdict.prediction].circle;
        const int part = verdict.label >= 0 ? part_of_label[verdict.sample][verdict.label]
                                            : slicer.part_of(verdict.sample, circle, nullptr);
        if (part >= 0) parts[part].verdicts.push_back(verdict);
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        // Only level 0 says which label was hit, so a part has no AP at the other levels.
        Breakdown& part = slice.parts[i];
        part.counts = counts_at(parts[i], threshold);
        part.curve = precision_recall(parts[i].verdicts, parts[i].objects[0]);
        part.ap.all_points = area_under(part.curve);
    }
    return slice;
}

}  // namespace circledet
