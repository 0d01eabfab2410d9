#include "pipeline/photo_walk.hpp"

#include <algorithm>
#include <iostream>
#include <ranges>

#include "base/files.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

bool is_our_picture(const std::string& path) {
    return path.ends_with(overlay_suffix) || path.ends_with(heatmap_suffix);
}

fs::path plain_absolute(const fs::path& path) {
    return fs::absolute(path).lexically_normal();
}

}  // namespace

PhotoWalk::PhotoWalk(const std::vector<std::string>& inputs) {
    for (const std::string& input : inputs | std::views::reverse) pending_.push_back({input, true});
}

bool PhotoWalk::is_new(const fs::path& path) {
    // A link to a folder is the same folder. A link to a photo is a photo of its own, as in a selection of
    // links.
    std::error_code failure;
    const fs::path whole = plain_absolute(path);
    const fs::path real = fs::is_directory(path, failure)
                              ? fs::canonical(path, failure)
                              : fs::weakly_canonical(whole.parent_path(), failure) / whole.filename();
    return failure || seen_.insert(std::hash<std::string>{}(real.native())).second;
}

std::optional<PhotoWalk::Entry> PhotoWalk::visit(const std::string& path, bool named) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
        if (is_our_picture(path) && named)
            return Entry{path, path + ": this is a picture that circledet drew; rename it to detect on it"};
        const bool wanted = named || (is_photo_name(path) && !is_our_picture(path));
        return wanted && is_new(path) ? std::optional(Entry{path}) : std::nullopt;
    }
    if (!is_new(path)) return std::nullopt;
    try {
        // Strings, since a path also keeps each of its parts, and a folder may hold a great many.
        const auto first = std::ssize(pending_);
        for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
            if (!is_hidden(entry.path())) pending_.push_back({entry.path().string(), false});
        }
        std::ranges::sort(pending_.begin() + first, pending_.end(), std::greater{}, &Pending::path);
    } catch (const fs::filesystem_error& error) {
        return Entry{path, path + ": " + error.code().message()};
    }
    return std::nullopt;
}

std::optional<PhotoWalk::Entry> PhotoWalk::next() {
    while (!pending_.empty()) {
        Pending item = pending_.back();
        if (item.named && item.path == "-") {
            if (!std::getline(std::cin, item.path)) {
                pending_.pop_back();
                continue;
            }
            if (item.path.ends_with('\r')) item.path.pop_back();
            if (item.path.empty()) continue;
        } else {
            pending_.pop_back();
        }
        if (std::optional<Entry> entry = visit(item.path, item.named)) return entry;
    }
    return std::nullopt;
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
    return relative.empty() || *relative.begin() == ".." ? "_root" / whole.relative_path() : relative;
}

}  // namespace circledet
