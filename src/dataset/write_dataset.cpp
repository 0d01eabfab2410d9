#include "dataset/write_dataset.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/path_index.hpp"
#include "dataset/read_photo.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A name that every format can hold, and that no reader passes over as hidden.
std::string plain_name(const std::string& name) {
    std::string plain = trimmed(as_utf8(name, '_'));
    std::ranges::replace_if(plain, [](char c) { return c == '\\' || (c >= 0 && c < ' '); }, '_');
    return plain.empty() || is_hidden(plain) ? "photo" + plain : plain;
}

/// The folders that tell each photo from the others, such as a plant's or a day's. Those that belong to a
/// format's layout or name a split are left out: the new set has its own.
std::vector<fs::path> telling_folders(const std::vector<Photo>& photos) {
    constexpr std::array layout{"images", "labels", "annotations", "jpegimages", "all"};
    std::vector<fs::path> folders;
    std::optional<fs::path> first;
    int common = std::numeric_limits<int>::max();
    for (const Photo& photo : photos) {
        fs::path& folder = folders.emplace_back();
        if (!photo.readable) continue;
        for (const fs::path& part :
             fs::absolute(origin_of(photo)).lexically_normal().parent_path().relative_path()) {
            if (split_named(part).empty() &&
                std::ranges::find(layout, lower_case(part.string())) == layout.end())
                folder /= plain_name(part);
        }
        if (!first) first = folder;
        common = std::min(common, shared_parts(folder, *first));
    }
    for (fs::path& folder : folders) {
        fs::path rest;
        for (const fs::path& part : folder | std::views::drop(common)) rest /= part;
        folder = std::move(rest);
    }
    return folders;
}

}  // namespace

std::vector<std::string> writable_formats() {
    std::vector<std::string> names;
    for (const Format* format : formats()) {
        if (format->write != nullptr) names.emplace_back(format->name);
    }
    return names;
}

void require_empty_folder(const fs::path& folder) {
    if (holds_files(folder)) throw Error(folder.string() + ": the folder is not empty; choose a new one");
}

std::string UniqueStems::take(const fs::path& name, const fs::path& folder) {
    const std::string stem = plain_name(bare_name(name));
    const auto key = [&](const std::string& each) { return folded((folder / each).string()); };
    std::string unique = stem;
    while (taken_.contains(key(unique))) unique = fmt::format("{}-{}", stem, ++taken_[key(stem)]);
    taken_[key(unique)] = 1;
    return unique;
}

SetWriter::SetWriter(const std::string& format, fs::path folder, std::vector<std::string> classes)
    : folder_(std::move(folder)), dataset_{.classes = std::move(classes)} {
    for (const Format* each : formats()) {
        if (each->name == format && each->write != nullptr) format_ = each;
    }
    if (format_ == nullptr) {
        throw Error(fmt::format("the format must be one of {}, but is \"{}\"",
                                fmt::join(writable_formats(), ", "), format));
    }
    require_empty_folder(folder_);
}

fs::path SetWriter::add(Photo photo, const fs::path& subfolder) {
    const std::string name = stems_.take(photo.file, subfolder) +
                             (is_photo_name(photo.file) ? photo.file.extension().string() : ".jpg");
    renamed_ += name != photo.file.filename() ? 1 : 0;
    photo.file = subfolder / name;
    // Without its mark, a region to ignore would be read as a fruit.
    if (!format_->keeps_attributes)
        dropped_crowds_ += std::erase_if(photo.labels, std::mem_fn(&Label::crowd));
    const Photo& added = dataset_.photos.emplace_back(std::move(photo));
    return folder_ / format_->photo_folder(added.split) / added.file;
}

std::vector<std::string> SetWriter::finish() const {
    std::vector<std::string> remarks = format_->write(dataset_, folder_);
    std::size_t reshaped = 0;
    std::size_t stripped = 0;
    for (const Photo& photo : dataset_.photos) {
        for (const Label& label : photo.labels) {
            const Circle back =
                circle_from_box(box_to_write(label, photo), frame_of(photo.width, photo.height));
            reshaped += circle_iou(back, label.circle) < 0.99 ? 1 : 0;
            stripped += std::ranges::any_of(attributes_to_write(label, photo),
                                            [](const auto& a) { return a.second != "0"; })
                            ? 1
                            : 0;
        }
    }
    const auto remark = [&](bool applies, std::size_t count, std::string_view noun, std::string_view what) {
        if (applies && count > 0) remarks.push_back(fmt::format("{} {}", counted(count, noun), what));
    };
    remark(!format_->keeps_circles, reshaped, "circle", "will read back changed: this format has only boxes");
    remark(!format_->keeps_attributes, stripped, "object", "lost attributes: this format has none");
    remark(true, dropped_crowds_, "region", "to ignore went unwritten: this format cannot mark one");
    remark(true, renamed_, "photo", "got a new name, as names must be plain UTF-8 and all different");
    return remarks;
}

std::vector<std::string> write_dataset(const Dataset& dataset, const std::string& format,
                                       const fs::path& folder) {
    SetWriter writer(format, folder, dataset.classes);
    const std::vector<fs::path> subfolders = telling_folders(dataset.photos);
    for (std::size_t i = 0; i < dataset.photos.size(); ++i) {
        const Photo& photo = dataset.photos[i];
        const fs::path copy = writer.add(photo, subfolders[i]);
        if (photo.readable) write_file(copy, read_file(photo.file));
    }
    return writer.finish();
}

}  // namespace circledet
