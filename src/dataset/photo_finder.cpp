#include "dataset/photo_finder.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// The split that a photo's folder, or the one above, is named after.
std::string split_of(const fs::path& photo, std::string (*named)(const std::string&) = split_named) {
    const std::string own = named(photo.parent_path().filename().string());
    return own.empty() ? named(photo.parent_path().parent_path().filename().string()) : own;
}

bool is_photo_file(const fs::path& file) {
    std::error_code ignored;
    return is_photo_name(file) && fs::is_regular_file(file, ignored);
}

/// What an entry takes for its photo, and on what grounds.
struct Claim {
    std::vector<fs::path> files;  ///< Several if they fit equally well.
    bool own_name = false;        ///< The label file is named after it.
    bool exact = false;           ///< It is where the labels say, or beside them.
    int folders = 0;              ///< How many folders its path ends in with the one that was sought.
    int nearness = 0;             ///< How many it begins with in common with the labels.
};

class Finder {
public:
    Finder(const std::vector<RawPhoto>& entries, const std::vector<fs::path>& photos)
        : photos_(&photos), index_(photos) {
        for (const fs::path& photo : photos) {
            known_splits_.insert(splits_.emplace_back(split_of(photo)));
            for (const std::size_t key : folder_endings(photo.parent_path())) photo_folders_.insert(key);
        }
        for (const RawPhoto& entry : entries) {
            for (const std::size_t key : folder_endings(portable_path(entry.image).parent_path()))
                stated_folders_.emplace(entry.labels.string(), key);
        }
    }

    [[nodiscard]] Claim claim(const RawPhoto& entry) const {
        Claim found = seek(entry, portable_path(entry.image));
        if (found.files.empty() && !entry.other_name.empty())
            found = seek(entry, portable_path(entry.other_name));
        if (found.files.empty()) return found;
        found.nearness = shared_parts(entry.labels.parent_path(), found.files[0].parent_path());
        found.own_name = entry.named_after_image &&
                         folded(found.files[0].stem().string()) == folded(stem_of_photo(entry.labels));
        return found;
    }

    /// Whether the two paths part at a folder that is no stale name: one where the labels say that holds
    /// photos, or the namesake's, if the same label file names that too.
    [[nodiscard]] bool in_another_folder(const RawPhoto& entry, const fs::path& namesake) const {
        const std::vector<std::size_t> stated = folder_endings(portable_path(entry.image).parent_path());
        const std::vector<std::size_t> actual = folder_endings(namesake.parent_path());
        const auto [ours, theirs] = std::ranges::mismatch(stated, actual);
        return ours != stated.end() && theirs != actual.end() &&
               (photo_folders_.contains(*ours) || stated_folders_.contains({entry.labels.string(), *theirs}));
    }

private:
    [[nodiscard]] Claim seek(const RawPhoto& entry, const fs::path& stated) const {
        const fs::path folder = entry.labels.parent_path();
        const fs::path direct = (folder / stated).lexically_normal();
        const bool exists = is_photo_file(direct);
        if (entry.named_after_image) {
            const std::string stem = stem_of_photo(entry.labels);
            const bool current = stem == bare_name(stated);
            if (exists && current) return {.files = {direct}, .exact = true};
            // Files get renamed in pairs, and the name inside the labels goes stale.
            Claim own =
                search(folder / (stem + (is_photo_name(stated) ? stated.extension().string() : "")), entry);
            own.exact = own.files.size() == 1 && own.files[0].parent_path() == folder;
            if (Claim told = current && !own.exact ? search(stated, entry) : Claim{};
                !told.files.empty() && told.folders > own.folders) {
                return told;
            }
            if (!own.files.empty()) return own;
        }
        if (exists) return {.files = {direct}, .exact = true};
        if (entry.from_working_folder && is_photo_file(stated))
            return {.files = {fs::absolute(stated).lexically_normal()}, .exact = true};
        return search(stated, entry);
    }

    /// Where splits have folders, a namesake in another split is another photo, and one in the split's own
    /// folder outranks others as near.
    [[nodiscard]] Claim search(const fs::path& name, const RawPhoto& entry) const {
        const auto among = [&](const std::function<bool(std::size_t)>& accept) {
            return index_.nearest(name, entry.labels.parent_path(), accept);
        };
        const bool by_split = !entry.split.empty() && known_splits_.contains(entry.split);
        PathIndex::Match match = among(
            [&](std::size_t i) { return !by_split || splits_[i].empty() || splits_[i] == entry.split; });
        if (by_split && !match.files.empty()) {
            const auto nearness = [&](const PathIndex::Match& each) {
                return shared_parts(entry.labels.parent_path(), (*photos_)[each.files[0]].parent_path());
            };
            PathIndex::Match own = among(
                [&](std::size_t i) { return split_of((*photos_)[i], split_named_alone) == entry.split; });
            if (!own.files.empty() && nearness(own) >= nearness(match)) match = std::move(own);
        }
        Claim found{.folders = match.folders};
        for (const std::size_t i : match.files) found.files.push_back((*photos_)[i]);
        return found;
    }

    const std::vector<fs::path>* photos_;
    PathIndex index_;
    std::vector<std::string> splits_;
    std::set<std::string> known_splits_;
    std::unordered_set<std::size_t> photo_folders_;
    std::set<std::pair<std::string, std::size_t>> stated_folders_;  ///< With the label file that states each.
};

/// For each folder of label files, how near to them their photos mostly lie.
std::map<fs::path, int> usual_nearness(const std::vector<RawPhoto>& entries,
                                       const std::vector<Claim>& claims) {
    std::map<fs::path, std::vector<int>> all;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (claims[i].own_name) all[entries[i].labels.parent_path()].push_back(claims[i].nearness);
    }
    std::map<fs::path, int> usual;
    for (auto& [folder, values] : all) {
        std::ranges::sort(values);
        usual[folder] = values[values.size() / 2];
    }
    return usual;
}

Place taken_for_another(const fs::path& namesake) {
    return {.cause = fmt::format("no such photo was found; {} has its name, but is taken to be another",
                                 namesake.string())};
}

/// A photo goes to the entry with the best claim. Entries that are only listed yield to any that has labels.
void settle_rivals(const std::vector<RawPhoto>& entries, const std::vector<Claim>& claims,
                   std::vector<Place>& places) {
    const auto strength = [&](std::size_t i) {
        const Claim& claim = claims[i];
        return std::tuple(!entries[i].implied, claim.own_name, claim.exact, claim.exact ? 0 : claim.folders,
                          claim.exact ? 0 : claim.nearness);
    };
    std::vector<std::string> keys;
    std::unordered_map<std::string, std::size_t> best;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        keys.push_back(places[i].file.empty() ? bare_name(portable_path(entries[i].image))
                                              : places[i].file.string());
        std::size_t& holder = best.try_emplace(keys[i], i).first->second;
        if (strength(i) > strength(holder)) holder = i;
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const std::size_t holder = best.at(keys[i]);
        if (entries[i].implied ? entries[holder].implied : strength(i) == strength(holder)) continue;
        if (entries[i].implied || claims[i].exact) {
            places[i].outranked_by = holder;
        } else if (!places[i].file.empty()) {
            places[i] = taken_for_another(places[i].file);
        }
    }
}

}  // namespace

std::vector<Place> find_photos(const std::vector<RawPhoto>& entries, const std::vector<fs::path>& photos) {
    const Finder finder(entries, photos);
    std::vector<Claim> claims;
    claims.reserve(entries.size());
    for (const RawPhoto& entry : entries) claims.push_back(finder.claim(entry));
    const std::map<fs::path, int> usual = usual_nearness(entries, claims);

    std::vector<Place> places;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const Claim& claim = claims[i];
        const auto astray = [&] {
            return claim.own_name && claim.nearness < usual.at(entries[i].labels.parent_path());
        };
        if (claim.files.empty()) {
            places.push_back(
                {.cause = "no such photo was found; ReadOptions::images names a folder to search"});
        } else if (claim.files.size() > 1) {
            places.push_back({.cause = fmt::format("both {} and {} could be this photo; ReadOptions::images "
                                                   "names the folder to use",
                                                   claim.files[0].string(), claim.files[1].string())});
        } else if (!claim.exact && (astray() || finder.in_another_folder(entries[i], claim.files[0]))) {
            places.push_back(taken_for_another(claim.files[0]));
        } else {
            places.push_back({.file = claim.files[0]});
        }
    }
    settle_rivals(entries, claims, places);
    return places;
}

}  // namespace circledet
