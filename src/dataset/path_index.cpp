#include "dataset/path_index.hpp"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/raw_set.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

std::size_t extended(std::size_t key, const std::string& part) {
    return std::hash<std::string>()(std::to_string(key) + folded(part));
}

/// The keys of "c", "b/c" and "a/b/c" for a/b/c.jpg; with `extension`, those of "c.jpg" and so on.
std::vector<std::size_t> endings(const fs::path& file, bool extension) {
    const std::string stem = bare_name(file);
    const std::size_t name = extended(0, extension ? stem + "/" + extension_of(file) : stem);
    std::vector<std::size_t> keys{name};
    for (const std::size_t folder : folder_endings(file.parent_path())) keys.push_back(name * 31 + folder);
    return keys;
}

}  // namespace

std::vector<std::size_t> folder_endings(const fs::path& folder) {
    constexpr std::size_t deepest = 12;
    std::vector<std::size_t> keys;
    for (const fs::path& part : folder | std::views::reverse | std::views::take(deepest)) {
        if (part == "/" || part == ".." || part == ".") break;
        keys.push_back(extended(keys.empty() ? 1 : keys.back(), part.string()));
    }
    return keys;
}

int shared_parts(const fs::path& a, const fs::path& b) {
    return static_cast<int>(std::distance(a.begin(), std::ranges::mismatch(a, b).in1));
}

PathIndex::PathIndex(const std::vector<fs::path>& files) {
    for (const fs::path& file : files) {
        const std::string& path = paths_.emplace_back(file.string());
        for (const bool extension : {false, true}) {
            std::size_t base = path.size() + 1;
            for (const std::size_t key : endings(file, extension)) {
                base = base < 2 ? 0 : path.rfind('/', base - 2) + 1;
                by_ending_[key].push_back({paths_.size() - 1, base});
            }
        }
    }
    for (auto& [key, bucket] : by_ending_)
        std::ranges::stable_sort(bucket, {}, [&](const Entry& entry) { return base_of(entry); });
}

std::string_view PathIndex::base_of(const Entry& entry) const {
    return std::string_view(paths_[entry.file]).substr(0, entry.base);
}

std::pair<const PathIndex::Bucket*, int> PathIndex::bucket_of(const fs::path& name) const {
    const std::vector<std::size_t> any = endings(name, false);
    const std::vector<std::size_t> same = is_photo_name(name) ? endings(name, true) : any;
    for (int folders = static_cast<int>(any.size()) - 1; folders >= 0; --folders) {
        for (const std::size_t key : {same[folders], any[folders]}) {
            if (const auto found = by_ending_.find(key); found != by_ending_.end())
                return {&found->second, folders};
        }
    }
    return {nullptr, 0};
}

/// The very spelling comes first. For a name without an extension, a JPEG does: a PNG beside it is mostly its
/// mask.
void PathIndex::keep_best_named(std::vector<std::size_t>& files, const fs::path& name) const {
    if (files.size() < 2) return;
    const auto score = [&](std::size_t i) {
        const fs::path file = fs::path(paths_[i]).filename();
        return std::pair(file == name.filename() || file.stem() == name.filename(),
                         extension_of(file) == ".jpg");
    };
    const auto best = score(std::ranges::max(files, {}, score));
    std::erase_if(files, [&](std::size_t i) { return score(i) < best; });
}

std::vector<std::size_t> PathIndex::find(const fs::path& name) const {
    std::vector<std::size_t> files;
    if (const Bucket* bucket = bucket_of(name).first) {
        for (const Entry& entry : *bucket) files.push_back(entry.file);
    }
    keep_best_named(files, name);
    return files;
}

PathIndex::Match PathIndex::nearest(const fs::path& name, const fs::path& near,
                                    const std::function<bool(std::size_t)>& accept) const {
    constexpr std::size_t most_examined = 64;
    const auto [bucket, folders] = bucket_of(name);
    Match match{.folders = folders};
    if (bucket == nullptr) return match;
    std::string prefix = (near / "").string();
    while (true) {
        const auto below = std::ranges::equal_range(
            *bucket, std::string_view(prefix), {},
            [&](const Entry& entry) { return base_of(entry).substr(0, prefix.size()); });
        Bucket found;
        std::ranges::copy_if(below | std::views::take(most_examined), std::back_inserter(found),
                             [&](const Entry& entry) { return accept(entry.file); });
        if (!found.empty()) {
            const std::string_view top = base_of(found.front());
            const bool whole = below.size() <= most_examined;
            const bool above_all = base_of(whole ? found.back() : below.back()).starts_with(top);
            for (const Entry& entry : found) {
                if (!above_all || base_of(entry) == top) match.files.push_back(entry.file);
            }
            keep_best_named(match.files, name);
            return match;
        }
        if (prefix.size() < 2) return match;
        prefix.resize(prefix.rfind('/', prefix.size() - 2) + 1);
    }
}

}  // namespace circledet
