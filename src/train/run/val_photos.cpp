#include "train/run/val_photos.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "dataset/related_photos.hpp"

namespace circledet {
namespace {

constexpr double val_share = 0.15;
/// New photos are what a run from an earlier model is for, so it learns from at least half of them.
constexpr double max_val_share_of_new = 0.5;
constexpr const char* too_hopeful = "so the figures and the threshold are too hopeful";

std::vector<Photo> joined(std::vector<Photo> first, const std::vector<Photo>& second) {
    append(first, second);
    return first;
}

struct Parted {
    std::vector<Photo> learned;
    std::vector<Photo> unseen;
};

/// Parts photos by whether they show the scene of a `known` photo or of one in `training`.
Parted part(const std::vector<Photo>& photos, const Hashes& known, const std::vector<Photo>& training) {
    if (known.empty() && training.empty()) return {.unseen = photos};
    const std::vector<std::size_t> group = find_related(joined(photos, training)).group;
    std::set<std::size_t> learned(group.begin() + std::ssize(photos), group.end());
    const std::vector<std::string> hashes = hashes_of(photos);
    for (std::size_t i = 0; i < photos.size(); ++i) {
        if (known.contains(hashes[i])) learned.insert(group[i]);
    }
    Parted parted;
    for (std::size_t i = 0; i < photos.size(); ++i)
        (learned.contains(group[i]) ? parted.learned : parted.unseen).push_back(photos[i]);
    return parted;
}

struct Split {
    std::vector<Photo> train;
    std::vector<Photo> val;
    std::vector<std::string> remarks;
};

/// Takes the val photos from the unseen ones.
Split split_unseen(Parted photos, std::uint64_t seed) {
    const double share = val_share * (1 + ratio(photos.learned.size(), photos.unseen.size()));
    Split split{.train = std::move(photos.learned),
                .remarks = assign_splits(
                    photos.unseen, {.val = std::min(share, max_val_share_of_new), .test = 0, .seed = seed})};
    for (const Photo& photo : photos.unseen) {
        if (!photo.split.empty()) (photo.split == "val" ? split.val : split.train).push_back(photo);
    }
    return split;
}

}  // namespace

Hashes known_photos(const TrainingSet& set, const std::vector<std::string>& trained_on) {
    if (trained_on.empty()) return {};
    const Hashes all(trained_on.begin(), trained_on.end());
    Hashes known;
    for (const std::string& hash : hashes_of(joined(set.train, set.val))) {
        if (all.contains(hash)) known.insert(hash);
    }
    return known;
}

bool set_val_aside(TrainingSet& set, const Hashes& known, std::uint64_t seed, int least, const Say& say) {
    if (val_share * static_cast<double>(set.train.size()) < least) return false;
    const Parted photos = part(set.train, known, {});
    Split split = split_unseen(photos, seed);
    if (!photos.learned.empty() && !has_objects(split.val)) {
        say(fmt::format("too few photos are new to the starting model to validate on, {}", too_hopeful));
        split = split_unseen({.unseen = set.train}, seed);
    }
    for (const std::string& remark : split.remarks) say(remark);
    if (!has_objects(split.val)) return false;
    say(fmt::format("the set has no val split with objects: {} set aside for validation",
                    counted(split.val.size(), "photo")));
    set.train = std::move(split.train);
    append(set.val, std::move(split.val));
    return true;
}

void remove_leaks(TrainingSet& set, const Hashes& known, const Say& say) {
    Parted val = part(set.val, known, set.train);
    if (val.learned.empty()) return;
    const bool enough = val.unseen.size() >= val.learned.size() && has_objects(val.unseen);
    say(fmt::format(
        "a leak in {} of {}, such as {}: this run or the starting model trains on the same scene{}",
        val.learned.size(), counted(set.val.size(), "val photo"), val.learned[0].file.string(),
        enough ? "; left out" : fmt::format(", {}", too_hopeful)));
    if (enough) set.val = std::move(val.unseen);
}

}  // namespace circledet
