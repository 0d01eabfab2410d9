#include <algorithm>
#include <utility>

#include <absl/strings/str_replace.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "circledet/dataset.hpp"
#include "dataset/assemble.hpp"
#include "dataset/scratch.hpp"
#include "dataset/survey.hpp"
#include "dataset/zip.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

fs::path absolute_path(const fs::path& path) {
    const fs::path normal = fs::absolute(path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

/// The files around a label file that was named alone, which may lie anywhere: only readable folders count.
std::vector<fs::path> files_near(const fs::path& root) {
    constexpr int deepest = 3;
    std::vector<fs::path> files;
    std::error_code failure;
    constexpr auto options =
        fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator at(root, options, failure), end; at != end; at.increment(failure)) {
        if (is_hidden(at->path()) || at.depth() >= deepest || !at->is_directory(failure))
            at.disable_recursion_pending();
        if (!is_hidden(at->path()) && at->is_regular_file(failure)) files.push_back(at->path());
    }
    std::ranges::sort(files);
    return files;
}

/// Labels are often kept in a folder beside the photos, or in a split's folder within it. The photos are then
/// part of the set too. A folder of that name that has photos of its own is a whole set.
fs::path root_of(const fs::path& folder) {
    const auto is_for_labels = [](const fs::path& path) {
        const std::string name = lower_case(path.filename().string());
        return name == "annotations" || name == "labels";
    };
    const bool of_split =
        !split_named(folder.filename().string()).empty() && is_for_labels(folder.parent_path());
    const fs::path labels = of_split ? folder.parent_path() : folder;
    if (!is_for_labels(labels)) return folder;
    const fs::path parent = labels.parent_path();
    std::error_code ignored;
    const bool apart = fs::exists(parent / "images", ignored) || fs::exists(parent / "JPEGImages", ignored) ||
                       std::ranges::none_of(files_near(folder), is_photo_name);
    return apart ? parent : folder;
}

/// `set` is the user's name for `path`.
Dataset read_files(const fs::path& set, const fs::path& path, SetFiles files, const ReadOptions& options) {
    files.from_folder = fs::is_directory(path);
    files.given = files.from_folder ? list_files(path) : std::vector{path};
    files.root = root_of(files.from_folder ? path : path.parent_path());
    files.all = files.root == path ? files.given : files_near(files.root);
    const auto add_photos = [&](const std::vector<fs::path>& found) {
        std::ranges::copy_if(found, std::back_inserter(files.photos), is_photo_name);
    };
    add_photos(options.images.empty() ? files.all : list_files(absolute_path(options.images)));
    // A zip of labels alone is as a label file.
    if (files.scratch && files.photos.empty() && options.images.empty())
        add_photos(files_near(absolute_path(set).parent_path()));
    for (const fs::path& photo : files.photos) files.photo_stems.insert(folded(photo.stem().string()));

    std::vector<Problem> problems;
    const Format& format = survey(set, files, problems);
    RawSet raw = format.read(files);
    raw.includes_unlabelled = raw.includes_unlabelled && files.from_folder;
    raw.problems.insert(raw.problems.begin(), problems.begin(), problems.end());
    Dataset dataset = about(set, [&] { return assemble(std::move(raw), files, options); });
    dataset.format = format.name;
    return dataset;
}

/// A scratch folder repeats the paths of what it holds, so without it a message names a place that the user
/// knows.
std::string without(const fs::path& scratch, const std::string& text) {
    return absl::StrReplaceAll(text, {{scratch.string(), ""}});
}

Dataset read_zip(const fs::path& zip, const ReadOptions& options) {
    const std::shared_ptr<const fs::path> scratch = make_scratch();
    try {
        fs::path folder = *scratch / absolute_path(zip).relative_path();
        const std::vector<Problem> skipped = unpack_zip(zip, folder);
        if (const auto top = list_folder(folder); top.size() == 1 && fs::is_directory(top[0]))
            folder = top[0];
        Dataset dataset = read_files(zip, folder, {.scratch = scratch}, options);
        for (Problem& problem : dataset.problems) {
            problem.file = without(*scratch, problem.file.string());
            problem.message = without(*scratch, problem.message);
        }
        dataset.problems.insert(dataset.problems.begin(), skipped.begin(), skipped.end());
        return dataset;
    } catch (const Error& error) {
        throw Error(without(*scratch, error.what()));
    }
}

}  // namespace

Dataset read_dataset(const fs::path& set, const ReadOptions& options) {
    std::error_code failure;
    if (!fs::exists(set, failure))
        throw Error(set.string() + ": " + (failure ? failure.message() : "no such file or folder"));
    if (extension_of(set) == ".zip" && !fs::is_directory(set)) return read_zip(set, options);
    return read_files(set, absolute_path(set), {}, options);
}

}  // namespace circledet
