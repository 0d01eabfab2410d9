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
    std::ranges::replace_if(
        plain, [](char c) { return c == '\\' || static_cast<unsigned char>(c) < ' '; }, '_');
    return plain.empty() || is_hidden(plain) ? "photo" + plain : plain;
}

/// Takes away the folders that the paths of all readable photos begin with.
void drop_common(std::vector<fs::path>& folders, const std::vector<Photo>& photos) {
    const fs::path* first = nullptr;
    int common = std::numeric_limits<int>::max();
    for (std::size_t i = 0; i < photos.size(); ++i) {
        if (!photos[i].readable) continue;
        if (first == nullptr) first = &folders[i];
        common = std::min(common, shared_parts(folders[i], *first));
    }
    for (fs::path& folder : folders) {
        fs::path rest;
        for (const fs::path& part : folder | std::views::drop(common)) rest /= part;
        folder = std::move(rest);
    }
}

/// Whether a folder is one of a format's layout, says only its split, or would give the photo another split.
bool is_layout(const std::string& name, const Photo& photo) {
    constexpr std::array layout{"images", "labels", "annotations", "jpegimages", "all"};
    if (split_named(name).empty()) return std::ranges::find(layout, lower_case(name)) != layout.end();
    return split_named(name) != photo.split || name.starts_with("obj_") || !split_named_alone(name).empty();
}

/// The folders that tell each photo from the others, such as a plant's or a day's.
std::vector<fs::path> telling_folders(const std::vector<Photo>& photos) {
    std::vector<fs::path> folders;
    folders.reserve(photos.size());
    for (const Photo& photo : photos)
        folders.push_back(photo.readable ? fs::absolute(origin_of(photo)).lexically_normal().parent_path()
                                         : "");
    drop_common(folders, photos);
    for (std::size_t i = 0; i < photos.size(); ++i) {
        for (const fs::path& part : std::exchange(folders[i], {})) {
            if (!is_layout(part, photos[i])) folders[i] /= plain_name(part);
        }
    }
    drop_common(folders, photos);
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
    const auto nobody_labelled = [](const Photo& photo) { return !photo.labelled && photo.labels.empty(); };
    remark(true, std::ranges::count_if(dataset_.photos, nobody_labelled), "photo",
           "had no label file, and will read back as holding nothing");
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
