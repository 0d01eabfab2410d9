#include "pipeline/photo_walk.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "circledet/video.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A link to a folder is the same folder. A link to a photo is a photo of its own, as in a selection of
/// links.
std::size_t folder_identity(const fs::path& folder) {
    std::error_code failure;
    const fs::path real = fs::canonical(folder, failure);
    return fs::hash_value(failure ? plain_absolute(folder) : real);
}

/// Text that sorts as the name's numbers do, 9 before 10: each loses its leading zeros, and gains its length.
std::string numbered_order(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    for (std::size_t first = name.find_first_of(digits); first != std::string_view::npos;
         first = name.find_first_of(digits)) {
        const std::size_t end = std::min(name.find_first_not_of(digits, first), name.size());
        const std::size_t lead = std::min(name.find_first_not_of('0', first), end);
        key += fmt::format("{}{:03}{}", name.substr(0, first), end - lead, name.substr(lead, end - lead));
        name.remove_prefix(end);
    }
    return key.append(name);
}

}  // namespace

PhotoWalk::PhotoWalk(const std::vector<std::string>& inputs, PathSource next_path)
    : next_path_(std::move(next_path)) {
    for (const std::string& input : inputs | std::views::reverse) pending_.push_back({input});
}

std::optional<PhotoWalk::Entry> PhotoWalk::visit_named(const std::string& path, bool streamed) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return visit_folder(path);
    if (is_our_picture(path))
        return Entry{path, path + ": this is a picture that circledet drew; rename it to detect on it"};
    const std::size_t parent = folder_identity(fs::absolute(path, ignored).parent_path());
    std::optional<Entry> entry = visit_photo({.path = path, .parent = parent}, streamed);
    if (entry && streamed && is_video(path))
        entry->error = without_password(path) + ": this is a video, which must be an input of its own";
    return entry;
}

std::optional<PhotoWalk::Entry> PhotoWalk::visit_photo(const Pending& photo, bool streamed) {
    const fs::path file = photo.path;
    const std::size_t identity =
        std::hash<std::string>{}(fmt::format("{}/{}", photo.parent, file.filename().string()));
    const auto [entry, fresh] = seen_.try_emplace(identity, streamed);
    // A camera may rewrite one file, and send its path each time.
    return fresh || (streamed && entry->second) ? std::optional(Entry{file}) : std::nullopt;
}

std::optional<PhotoWalk::Entry> PhotoWalk::visit_folder(const std::string& path) {
    const std::size_t identity = folder_identity(path);
    if (!seen_.try_emplace(identity, false).second) return std::nullopt;
    // Strings, since a path also keeps each of its parts, and a folder may hold a great many.
    std::vector<std::tuple<bool, std::string, std::string>> found;
    try {
        for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
            const fs::path& file = entry.path();
            if (is_hidden(file) || is_our_picture(file)) continue;
            std::error_code ignored;
            const bool folder = entry.is_directory(ignored);
            if (folder || is_photo_name(file)) {
                found.emplace_back(folder, numbered_order((folder ? file.filename() : file.stem()).string()),
                                   file.string());
            } else if (is_video_name(file)) {
                videos_.push_back(file.string());
            }
        }
    } catch (const fs::filesystem_error& error) {
        return Entry{path, path + ": " + error.code().message()};
    }
    std::ranges::sort(found, std::greater{});
    for (auto& [folder, order, file] : found) pending_.push_back({std::move(file), folder, identity});
    return std::nullopt;
}

std::optional<PhotoWalk::Entry> PhotoWalk::next() {
    std::optional<Entry> entry;
    while (!entry && !pending_.empty()) {
        const Pending item = std::move(pending_.back());
        pending_.pop_back();
        if (item.parent != 0) {
            entry = item.folder ? visit_folder(item.path) : visit_photo(item, false);
        } else if (item.path != "-") {
            entry = visit_named(item.path, false);
        } else if (const std::optional<std::string> path = next_path_ ? next_path_() : std::nullopt) {
            pending_.push_back(item);
            entry = visit_named(*path, true);
        }
    }
    return entry;
}

fs::path plain_absolute(const fs::path& path) {
    return fs::absolute(path).lexically_normal();
}

fs::path common_folder(const std::vector<std::string>& inputs) {
    std::optional<fs::path> common;
    for (const std::string& input : inputs) {
        std::error_code ignored;
        const fs::path folder =
            plain_absolute(fs::is_directory(input, ignored) ? fs::path(input) / "x" : fs::path(input))
                .parent_path();
        if (!common) common = folder;
        while (std::ranges::mismatch(*common, folder).in1 != common->end()) common = common->parent_path();
    }
    return common.value_or(fs::current_path());
}

fs::path path_below(const fs::path& file, const fs::path& base) {
    const fs::path whole = plain_absolute(file);
    const fs::path relative = whole.lexically_relative(base);
    return relative.empty() || *relative.begin() == ".." ? outside_base / whole.relative_path() : relative;
}

}  // namespace circledet
