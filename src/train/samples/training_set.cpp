#include "train/samples/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "eval/matching.hpp"

namespace circledet {
namespace {

[[noreturn]] void refuse_empty(const Dataset& dataset) {
    if (std::ranges::none_of(dataset.photos, &Photo::readable)) {
        throw Error(
            "none of the set's photos could be read; if they are not beside the labels, name their folder "
            "with ReadOptions::images");
    }
    if (has_objects(dataset.photos)) {
        throw Error(
            "there is no readable photo with objects outside the val and test splits; assign_splits() "
            "makes new splits");
    }
    throw Error(
        "the labels hold no objects. If they were drawn as ellipses in CVAT, its YOLO and Pascal VOC exports "
        "dropped them: export as \"CVAT for images\" instead. check_dataset() lists what was left out");
}

/// The objects' diameters, as shares of their photos' longer sides, and those sides.
struct Sizes {
    std::vector<double> all;
    std::map<int, std::vector<double>> by_class;
    std::vector<double> sides;
};

Sizes measure(const std::vector<Photo>& photos) {
    Sizes sizes;
    for (const Photo& photo : photos) {
        sizes.sides.push_back(std::max(photo.width, photo.height));
        for (const Label& label : photo.labels) {
            if (label.crowd) continue;
            sizes.all.push_back(2 * label.circle.radius / sizes.sides.back());
            sizes.by_class[label.class_id].push_back(sizes.all.back());
        }
    }
    return sizes;
}

}  // namespace

void append(std::vector<Photo>& photos, std::vector<Photo> more) {
    std::ranges::move(more, std::back_inserter(photos));
}

bool shows_object(const Photo& photo) {
    return std::ranges::any_of(photo.labels, is_required);
}

bool has_objects(const std::vector<Photo>& photos) {
    return std::ranges::any_of(photos, shows_object);
}

std::vector<std::string> hashes_of(const std::vector<Photo>& photos) {
    std::vector<std::string> hashes(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        try {
            hashes[i] = content_hash(read_file(photos[i].file));
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is named when the photos are decoded.
        }
    });
    return hashes;
}

TrainingSet select_photos(const Dataset& dataset, bool skip_unlabelled, const Say& say) {
    if (std::ssize(dataset.classes) > max_classes) {
        throw Error(fmt::format("the set has {} classes, more than the limit of {}", dataset.classes.size(),
                                max_classes));
    }
    TrainingSet set;
    std::size_t unlabelled = 0;
    for (const Photo& photo : dataset.photos) {
        if (photo.split == "test") {
            set.test.push_back(photo);
            continue;
        }
        set.unreadable += photo.readable ? 0 : 1;
        unlabelled += photo.readable && photo.labels.empty() ? 1 : 0;
        if (!photo.readable || (skip_unlabelled && photo.labels.empty())) continue;
        (photo.split == "val" ? set.val : set.train).push_back(photo);
    }
    if (!has_objects(set.train)) refuse_empty(dataset);
    if (skip_unlabelled && unlabelled > 0) say(counted(unlabelled, "photo") + " without labels left out");
    if (!set.test.empty()) say(counted(set.test.size(), "photo") + " of the test split left out");
    return set;
}

int choose_working_size(const std::vector<Photo>& photos) {
    const auto [all, by_class, sides] = measure(photos);
    // The usual object should span 48 pixels, that of the smallest class 24, and nearly all of them 12.
    double size = std::max(48 / quantile(all, 0.5), 12 / quantile(all, 0.05));
    for (const auto& [id, diameters] : by_class) size = std::max(size, 24 / quantile(diameters, 0.5));
    // Enlarging a photo adds no detail, yet a network finds objects of 32 pixels far better than those of 20.
    const double own = quantile(sides, 0.5);
    const double usual = quantile(all, 0.5);
    size = std::min(size, std::max(std::clamp(32 / usual, own, 1.5 * own), 12 / usual));
    return 32 * static_cast<int>(std::clamp(std::ceil(size / 32 - 0.25), 2.0, 40.0));
}

int choose_crop(const std::vector<Photo>& photos, int working_size) {
    const double large = working_size * quantile(measure(photos).all, 0.95);
    return 32 * static_cast<int>(std::clamp(std::ceil(2 * large / 32), 5.0, 8.0));
}

}  // namespace circledet
