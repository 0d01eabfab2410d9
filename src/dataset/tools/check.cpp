#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "circledet/dataset_tools.hpp"
#include "dataset/related_photos.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

std::string split_of(const Photo& photo) {
    return photo.split.empty() ? "unsplit" : photo.split;
}

Spread spread_of(const std::vector<double>& values) {
    return {quantile(values, 0), quantile(values, 0.5), quantile(values, 1)};
}

/// Width over height, of the objects that the frame does not cut.
std::vector<double> aspects(const Photo& photo) {
    const Box inner =
        photo.width > 0 ? Box{1.5, 1.5, photo.width - 1.5, photo.height - 1.5} : Box{1.5, 1.5, 1e9, 1e9};
    std::vector<double> found;
    for (const Label& label : photo.labels) {
        if (!label.crowd && intersection(label.box, inner) == label.box)
            found.push_back(label.box.width() / label.box.height());
    }
    return found;
}

/// Leaves make single boxes oblong both ways. When the median is oblong, the photos were stretched. An export
/// stretches a whole set to one size, so a size tells only if it has most of the photos, or a set's worth.
void check_roundness(const Dataset& dataset, std::vector<Problem>& problems) {
    constexpr double oblong = 2;
    constexpr double stretched = 1.2;
    constexpr std::size_t many_photos = 20;
    constexpr std::size_t many_objects = 100;
    const auto beyond = [](double aspect, double limit) { return aspect > limit || aspect < 1 / limit; };
    std::map<std::pair<int, int>, std::tuple<const Photo*, std::size_t, std::vector<double>>> by_size;
    for (const Photo& photo : dataset.photos) {
        const std::vector<double> own = aspects(photo);
        const auto count = std::ranges::count_if(own, [&](double aspect) { return beyond(aspect, oblong); });
        if (count > 0)
            problems.push_back({"not_round", photo.file,
                                counted(count, "object") + " not round: one side is over twice the other"});
        auto& [example, photos, all] = by_size[{photo.width, photo.height}];
        if (example == nullptr) example = &photo;
        photos += 1;
        all.insert(all.end(), own.begin(), own.end());
    }
    for (const auto& [size, entry] : by_size) {
        const auto& [example, photos, all] = entry;
        // Photos shot both upright and sideways are stretched both ways, and then few objects are round.
        const auto round =
            std::ranges::count_if(all, [&](double aspect) { return !beyond(aspect, stretched); });
        const double median = quantile(all, 0.5);
        const bool telling =
            2 * photos > dataset.photos.size() || (photos >= many_photos && all.size() >= many_objects);
        if (!telling || all.size() < 3 || (!beyond(median, stretched) && ratio(round, all.size()) > 0.3))
            continue;
        problems.push_back({"stretched", example->file,
                            fmt::format("the objects in photos of {} x {} are not round (median width / "
                                        "height {:.2f}); if an export "
                                        "stretched the photos, export them at their own shape",
                                        size.first, size.second, median)});
    }
}

/// A detector gives one result for each object, so the second label is a certain miss.
void check_repeats(const Dataset& dataset, std::vector<Problem>& problems) {
    for (const Photo& photo : dataset.photos) {
        std::set<std::array<double, 3>> circles;
        for (const Label& label : photo.labels)
            circles.insert({label.circle.x, label.circle.y, label.circle.radius});
        if (const std::size_t repeats = photo.labels.size() - circles.size(); repeats > 0) {
            problems.push_back(
                {"repeated_shape", photo.file, counted(repeats, "label") + " in the very place of another"});
        }
    }
}

void check_leaks(const Dataset& dataset, std::vector<Problem>& problems) {
    const Kinship kinship = find_related(dataset.photos);
    problems.insert(problems.end(), kinship.broken.begin(), kinship.broken.end());
    for (const auto& [first, second, reason] : kinship.relations) {
        const Photo& a = dataset.photos[first];
        const Photo& b = dataset.photos[second];
        if (a.split == b.split) continue;
        problems.push_back({"leak", b.file,
                            fmt::format("in {}, but its near-duplicate {} is in {}: {}", split_of(b),
                                        a.file.string(), split_of(a), reason)});
    }
}

}  // namespace

SetReport check_dataset(const Dataset& dataset) {
    SetReport report{.format = dataset.format, .classes = dataset.classes, .problems = dataset.problems};
    std::vector<double> widths;
    std::vector<double> heights;
    std::vector<double> diameters;
    for (const Photo& photo : dataset.photos) {
        SplitSummary& split = report.splits[split_of(photo)];
        split.by_class.resize(dataset.classes.size());
        ++split.images;
        split.unlabelled += photo.labels.empty() ? 1 : 0;
        for (const Label& label : photo.labels) {
            ++split.objects;
            ++split.by_class[label.class_id];
            diameters.push_back(2 * label.circle.radius);
        }
        if (photo.width == 0) continue;
        widths.push_back(photo.width);
        heights.push_back(photo.height);
    }
    report.width = spread_of(widths);
    report.height = spread_of(heights);
    report.diameter = spread_of(diameters);
    if (diameters.empty()) {
        report.problems.push_back(
            {"no_objects", dataset.photos.empty() ? "" : dataset.photos[0].file.parent_path(),
             "the labels hold no objects; CVAT drops ellipses from its YOLO and Pascal VOC exports"});
    }
    check_roundness(dataset, report.problems);
    check_repeats(dataset, report.problems);
    check_leaks(dataset, report.problems);
    return report;
}

std::string to_json(const SetReport& report) {
    OrderedJson json{{"splits", OrderedJson::object()},
                     {"problems", OrderedJson::array()},
                     {"format", report.format},
                     {"classes", report.classes}};
    for (const char* name : {"train", "val", "test", "unsplit"}) {
        if (!report.splits.contains(name)) continue;
        const SplitSummary& split = report.splits.at(name);
        std::map<std::string, int> by_class;
        for (std::size_t i = 0; i < report.classes.size(); ++i)
            by_class[report.classes[i]] = split.by_class[i];
        json["splits"][name] = {{"images", split.images},
                                {"objects", split.objects},
                                {"unlabelled", split.unlabelled},
                                {"classes", by_class}};
    }
    for (const auto& [kind, file, message] : report.problems) {
        json["problems"].push_back({{"kind", kind}, {"file", file.string()}, {"message", message}});
    }
    for (const auto& [name, spread] :
         {std::pair{"width", report.width}, {"height", report.height}, {"diameter", report.diameter}}) {
        json["sizes"][name] = {{"min", rounded(spread.least, 1)},
                               {"median", rounded(spread.median, 1)},
                               {"max", rounded(spread.most, 1)}};
    }
    return to_text(json, 2) + "\n";
}

}  // namespace circledet
