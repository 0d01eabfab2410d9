#include "dataset/photo_finder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// "c", "b/c" and "a/b/c" for a/b/c.jpg.
std::vector<std::string> endings(const fs::path& file) {
    constexpr std::size_t deepest = 12;
    std::vector<std::string> result{
        lower_case((is_photo_name(file) ? file.stem() : file.filename()).string())};
    for (fs::path folder = file.parent_path(); folder.has_filename() && result.size() < deepest;
         folder = folder.parent_path()) {
        result.push_back(lower_case(folder.filename().string()) + "/" + result.back());
    }
    return result;
}

/// The split that a photo's folder, or the one above, is named after.
std::string split_of(const fs::path& photo) {
    const std::string own = split_named(photo.parent_path().filename().string());
    return own.empty() ? split_named(photo.parent_path().parent_path().filename().string()) : own;
}

/// Keeps the items with the highest score.
template <class Item, class Score>
void keep_best(std::vector<Item>& items, const Score& score) {
    if (items.size() < 2) return;
    const auto best = score(std::ranges::max(items, {}, score));
    std::erase_if(items, [&](const Item& item) { return score(item) < best; });
}

}  // namespace

PathIndex::PathIndex(const std::vector<fs::path>& files) {
    for (const fs::path& file : files) {
        for (const std::string& ending : endings(file)) by_ending_[ending].push_back(names_.size());
        names_.push_back(file.filename());
    }
}

std::vector<std::size_t> PathIndex::find(const fs::path& name) const {
    for (const std::string& ending : endings(name) | std::views::reverse) {
        const auto found = by_ending_.find(ending);
        if (found == by_ending_.end()) continue;
        std::vector<std::size_t> matches = found->second;
        keep_best(matches, [&](std::size_t i) {
            return std::pair(names_[i] == name.filename(), extension_of(names_[i]) == extension_of(name));
        });
        return matches;
    }
    return {};
}

PhotoFinder::PhotoFinder(std::vector<fs::path> photos) : photos_(std::move(photos)), index_(photos_) {
    for (const fs::path& photo : photos_) split_folders_.insert(split_of(photo));
}

std::vector<fs::path> PhotoFinder::search(const fs::path& name, const RawPhoto& photo) const {
    std::vector<fs::path> found;
    for (const std::size_t i : index_.find(name)) found.push_back(photos_[i]);
    // Where splits have folders, a namesake in another split is another photo.
    if (!photo.split.empty() && split_folders_.contains(photo.split)) {
        std::erase_if(found, [&](const fs::path& file) {
            return !split_of(file).empty() && split_of(file) != photo.split;
        });
    }
    // Of photos with one name, the likeliest shares the most folders with its labels.
    const fs::path folder = photo.labels.parent_path();
    keep_best(found, [&](const fs::path& file) {
        const fs::path own = file.parent_path();
        return std::pair(std::distance(folder.begin(), std::ranges::mismatch(folder, own).in1),
                         own == folder);
    });
    return found;
}

std::vector<fs::path> PhotoFinder::find(const RawPhoto& photo) const {
    const fs::path stated = portable_path(photo.image);
    const fs::path direct = (photo.labels.parent_path() / stated).lexically_normal();
    std::error_code ignored;
    const bool exists = is_photo_name(direct) && fs::is_regular_file(direct, ignored);
    if (exists && (!photo.named_after_image || direct.stem() == photo.labels.stem())) return {direct};
    if (photo.named_after_image) {
        // Files get renamed in pairs, and the name inside the labels goes stale.
        fs::path own = photo.labels;
        own.replace_extension(is_photo_name(stated) ? stated.extension() : fs::path(".jpg"));
        if (auto found = search(own, photo); !found.empty()) return found;
    }
    if (exists) return {direct};
    if (photo.from_working_folder && is_photo_name(stated) && fs::is_regular_file(stated, ignored)) {
        return {fs::absolute(stated).lexically_normal()};
    }
    return search(stated, photo);
}

}  // namespace circledet
