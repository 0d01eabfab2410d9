#include "dataset/survey.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "dataset/formats/xml.hpp"

namespace circledet {
namespace {

constexpr std::uintmax_t head_bytes = 1U << 16U;

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
    return std::ranges::find(extensions, extension_of(file)) != extensions.end();
}

bool may_hold_labels(const fs::path& file) {
    return has_extension(file, {".xml", ".json", ".jsonl", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".data"});
}

bool is_archive(const fs::path& file) {
    return has_extension(file, {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"});
}

/// The keys of the text's first value, as far as it is sound. The value is never built.
std::set<std::string, std::less<>> keys_of(std::string_view text) {
    struct Collector : Json::json_sax_t {
        std::set<std::string, std::less<>> keys;
        std::vector<std::string> path{""};

        bool key(std::string& name) override {
            constexpr std::size_t deepest = 4;
            constexpr std::size_t most = 10'000;
            if (path.size() > deepest + 1) return true;
            path.back() = path[path.size() - 2] + "/" + lower_case(name.substr(0, 64));
            keys.insert(path.back());
            return keys.size() < most;
        }
        bool start_object(std::size_t) override {
            path.emplace_back();
            return path.size() < max_json_depth;
        }
        bool end_object() override {
            path.pop_back();
            return true;
        }
        bool null() override { return true; }
        bool boolean(bool) override { return true; }
        bool number_integer(std::int64_t) override { return true; }
        bool number_unsigned(std::uint64_t) override { return true; }
        bool number_float(double, const std::string&) override { return true; }
        bool string(std::string&) override { return true; }
        bool binary(Json::binary_t&) override { return true; }
        bool start_array(std::size_t) override { return true; }
        bool end_array() override { return true; }
        bool parse_error(std::size_t, const std::string&, const Json::exception&) override { return false; }
    } collector;
    Json::sax_parse(text, &collector);
    return std::move(collector.keys);
}

/// The format of a file, or null, and whether it holds a detector's results.
std::pair<const Format*, bool> identify(const fs::path& file, std::uintmax_t bytes) {
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(file, failure);
    if (failure) return {};
    std::string text(std::min(size, bytes), '\0');
    std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text));
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const Glimpse glimpse{extension_of(file), lower_case(text.substr(0, head_bytes)), keys_of(text)};
    for (const Format* format : formats()) {
        if (format->recognises(glimpse))
            return {format, format->holds_results != nullptr && format->holds_results(glimpse)};
    }
    // A long list of something else may come first.
    const bool more = glimpse.extension == ".json" && size > bytes && size <= max_file_bytes;
    return more ? identify(file, size) : std::pair<const Format*, bool>();
}

/// The files of a set, by what they are.
struct Found {
    std::map<const Format*, std::vector<fs::path>> recognised;
    std::vector<fs::path> results;
    std::vector<fs::path> archives;
    std::vector<fs::path> unknown;
};

Found sort_out(const SetFiles& files) {
    Found found;
    for (const fs::path& file : files.given) {
        if (is_archive(file)) found.archives.push_back(file);
        if (!may_hold_labels(file)) continue;
        const auto [format, results] = identify(file, head_bytes);
        if (results && files.from_folder) {
            found.results.push_back(file);
        } else {
            (format != nullptr ? found.recognised[format] : found.unknown).push_back(file);
        }
    }
    return found;
}

/// Throws the Error for a file that should be sound text of its kind, if it is not.
void check_syntax(const fs::path& file) {
    if (extension_of(file) == ".json") {
        read_json(file);
    } else if (extension_of(file) == ".xml") {
        read_xml(file);
    } else {
        read_text(file);
    }
}

constexpr const char* results_cause =
    "a detector's results are taken as labels only if their own file is named";

[[noreturn]] void refuse(const fs::path& set, const Found& found) {
    if (!found.archives.empty()) {
        throw Error(found.archives[0].string() +
                    (extension_of(found.archives[0]) == ".zip"
                         ? ": a zip is read only if it is named as the set; name it, or unpack it"
                         : ": this archive is no zip; unpack it, and give the folder"));
    }
    if (!found.results.empty()) {
        throw Error(fmt::format("{}: no labels were found; {}, such as {}", set.string(), results_cause,
                                found.results[0].string()));
    }
    for (const fs::path& file : found.unknown) check_syntax(file);
    throw Error(
        set.string() +
        ": no labels were found. Expected Pascal VOC, COCO, YOLO, LabelMe, CVAT for images, Label Studio, "
        "VIA, JSON Lines of detections, or a CSV with the columns image,x,y,radius");
}

/// A set's format. Beside another's labels, a table is a by-product, as are rows of numbers that are named
/// after no photo.
const Format& choose_format(const fs::path& set, const SetFiles& files, Found& found,
                            std::vector<Problem>& problems) {
    const auto stray = [&](const fs::path& file) {
        return extension_of(file) == ".txt" && !files.has_photo_for(file);
    };
    for (const Format* minor : {&yolo_format, &csv_format}) {
        if (found.recognised.size() < 2 || !found.recognised.contains(minor)) continue;
        const std::vector<fs::path>& own = found.recognised.at(minor);
        if (minor == &yolo_format && (files.photos.empty() || !std::ranges::all_of(own, stray))) continue;
        for (const fs::path& file : own)
            problems.push_back({"unread_file", file, "not read, since the set has labels in another format"});
        found.recognised.erase(minor);
    }
    if (found.recognised.size() > 1) {
        std::set<std::string> examples;
        for (const auto& [format, own] : found.recognised)
            examples.insert(fmt::format("{} ({})", format->name, own.front().string()));
        throw Error(fmt::format(
            "{}: there are labels in several formats: {}. Give the label file or the folder of one",
            set.string(), fmt::join(examples, ", ")));
    }
    return *found.recognised.begin()->first;
}

}  // namespace

bool holds_labels(const fs::path& set) {
    if (!fs::is_directory(set)) return is_archive(set) || !sort_out({.given = {set}}).recognised.empty();
    return !sort_out({.from_folder = true, .given = list_files(set)}).recognised.empty();
}

const Format& survey(const fs::path& set, SetFiles& files, std::vector<Problem>& problems) {
    Found found = sort_out(files);
    if (found.recognised.empty()) refuse(set, found);
    const Format& format = choose_format(set, files, found, problems);
    files.labels = found.recognised.at(&format);
    for (const fs::path& file : found.results)
        problems.push_back({"unread_file", file, std::string("not read: ") + results_cause});
    for (const fs::path& file : found.archives)
        problems.push_back({"unread_file", file, "not read, since it is an archive within the set"});

    // Text files are of many kinds; YOLO's reader knows its own.
    std::map<std::string, std::set<fs::path>> folders;
    for (const fs::path& file : files.labels) folders[extension_of(file)].insert(file.parent_path());
    for (const char* common : {".txt", ".yaml", ".yml"}) folders.erase(common);
    for (const fs::path& file : found.unknown) {
        const auto kind = folders.find(extension_of(file));
        if (kind == folders.end()) continue;
        // One that is damaged past recognition is refused, as any other damaged label file is.
        std::error_code ignored;
        if (kind->second.contains(file.parent_path()) && fs::is_regular_file(file, ignored))
            check_syntax(file);
        problems.push_back({"unread_file", file, "not read, since it holds no labels in this set's format"});
        files.unread.push_back(file);
    }
    return format;
}

}  // namespace circledet
