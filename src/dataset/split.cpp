#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "circledet/dataset.hpp"
#include "dataset/related_photos.hpp"

namespace circledet {
namespace {

using Group = std::vector<std::size_t>;

struct Share {
    const char* split;
    double fraction;
};

/// Moves groups into a split while they bring it nearer to `wanted` photos. One group always stays behind.
/// Returns whether it moved any.
bool fill(std::vector<Group>& groups, std::vector<Photo>& photos, const char* split, double wanted) {
    const auto labelled = [&](const Group& group) {
        return std::ranges::any_of(group, [&](std::size_t i) { return !photos[i].labels.empty(); });
    };
    auto labelled_left = std::ranges::count_if(groups, labelled);
    std::size_t groups_left = groups.size();
    double count = 0;
    const auto take = [&](Group& group) {
        if (groups_left < 2 || (labelled(group) && labelled_left < 2)) return;
        labelled_left -= labelled(group) ? 1 : 0;
        --groups_left;
        count += static_cast<double>(group.size());
        for (const std::size_t i : group) photos[i].split = split;
        group.clear();
    };
    const auto fits = [&](const Group& group) {
        return count + static_cast<double>(group.size()) / 2 <= wanted;
    };
    // A split of background alone could not be scored, so a group with objects comes first.
    auto first =
        std::ranges::find_if(groups, [&](const Group& group) { return labelled(group) && fits(group); });
    if (first == groups.end()) {
        first = std::ranges::min_element(groups, {},
                                         [&](const Group& g) { return std::pair(!labelled(g), g.size()); });
    }
    if (first != groups.end()) take(*first);
    for (Group& group : groups) {
        if (!group.empty() && fits(group)) take(group);
    }
    std::erase_if(groups, [](const Group& group) { return group.empty(); });
    return count > 0;
}

/// Takes a split from the end of a video, for a set that is little else. The frame before the cut shows much
/// of the one after it, and goes into no split. Returns whether the video was long enough.
bool cut_video(Group& group, std::vector<Photo>& photos, const Share& share, std::set<std::size_t>& seams) {
    std::set<long long> numbers;
    for (const std::size_t i : group) numbers.insert(frame_number(photos[i].file).value_or(-1));
    const std::vector<long long> frames(numbers.begin(), numbers.end());
    const auto taken = std::max(1LL, std::llround(share.fraction * static_cast<double>(frames.size())));
    if (std::ssize(frames) < taken + 2) return false;
    const long long seam = *(frames.end() - taken - 1);
    std::erase_if(group, [&](std::size_t i) {
        const long long frame = frame_number(photos[i].file).value_or(-1);
        if (frame > seam) photos[i].split = share.split;
        if (frame == seam) seams.insert(i);
        return frame >= seam;
    });
    return true;
}

}  // namespace

std::vector<std::string> assign_splits(std::vector<Photo>& photos, const SplitOptions& options) {
    if (!(options.val >= 0 && options.test >= 0 && options.val + options.test < 1)) {
        throw Error(fmt::format("val and test must be shares that add up to less than 1, but are {} and {}",
                                options.val, options.test));
    }
    if (photos.empty()) return {};
    const Kinship kinship = find_related(photos);
    std::vector<Group> groups(photos.size());
    for (std::size_t i = 0; i < photos.size(); ++i) {
        photos[i].split = "train";
        groups[kinship.group[i]].push_back(i);
    }
    std::erase_if(groups, [](const Group& group) { return group.empty(); });
    Random({options.seed}).shuffle(groups);

    std::vector<std::string> remarks;
    std::set<std::size_t> seams;
    for (const Share& share : std::array<Share, 2>{{{"val", options.val}, {"test", options.test}}}) {
        if (share.fraction == 0) continue;
        if (fill(groups, photos, share.split, share.fraction * static_cast<double>(photos.size()))) continue;
        if (cut_video(*std::ranges::max_element(groups, {}, &Group::size), photos, share, seams)) continue;
        remarks.push_back(
            fmt::format("there is no {} split: the photos are too few, or all show one scene", share.split));
    }
    for (const std::size_t i : seams) photos[i].split.clear();
    if (!seams.empty()) {
        remarks.push_back(
            fmt::format("a video was cut in time to fill the splits; {} at the cuts went into none",
                        counted(seams.size(), "photo")));
    }
    return remarks;
}

}  // namespace circledet
