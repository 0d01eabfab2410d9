#include "dataset/write_dataset.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {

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

std::string UniqueStems::take(const fs::path& name) {
    std::string stem = trimmed((is_photo_name(name) ? name.stem() : name.filename()).string());
    std::ranges::replace_if(stem, [](char c) { return c == '\\' || (c >= 0 && c < ' '); }, '_');
    if (stem.empty() || stem.starts_with('.')) stem.insert(0, "photo");
    std::string unique = stem;
    while (taken_.contains(lower_case(unique)))
        unique = fmt::format("{}-{}", stem, ++taken_[lower_case(stem)]);
    taken_[lower_case(unique)] = 1;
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

fs::path SetWriter::add(Photo photo) {
    const std::string name =
        stems_.take(photo.file) + (is_photo_name(photo.file) ? photo.file.extension().string() : ".jpg");
    renamed_ += name != photo.file.filename() ? 1 : 0;
    photo.file = format_->photo_folder(photo.split) / name;
    return folder_ / dataset_.photos.emplace_back(std::move(photo)).file;
}

std::vector<std::string> SetWriter::finish() const {
    format_->write(dataset_, folder_);
    std::size_t reshaped = 0;
    std::size_t stripped = 0;
    std::size_t crowds = 0;
    for (const Photo& photo : dataset_.photos) {
        for (const Label& label : photo.labels) {
            const Circle back =
                circle_from_box(box_to_write(label, photo), frame_of(photo.width, photo.height));
            reshaped += circle_iou(back, label.circle) < 0.99 ? 1 : 0;
            stripped += std::ranges::any_of(attributes_to_write(label, photo),
                                            [](const auto& a) { return a.second != "0"; })
                            ? 1
                            : 0;
            crowds += label.crowd ? 1 : 0;
        }
    }
    std::vector<std::string> remarks;
    const auto remark = [&](bool applies, std::size_t count, std::string_view noun, std::string_view what) {
        if (applies && count > 0) remarks.push_back(fmt::format("{} {}", counted(count, noun), what));
    };
    remark(!format_->keeps_circles, reshaped, "circle", "will read back changed: this format has only boxes");
    remark(!format_->keeps_attributes, stripped, "object", "lost attributes: this format has none");
    remark(format_ != &coco_format, crowds, "crowd region", "became one object each: only COCO has crowds");
    remark(true, renamed_, "photo", "got a new name, as names must be plain and all different");
    return remarks;
}

std::vector<std::string> write_dataset(const Dataset& dataset, const std::string& format,
                                       const fs::path& folder) {
    SetWriter writer(format, folder, dataset.classes);
    for (const Photo& photo : dataset.photos) {
        const fs::path copy = writer.add(photo);
        if (photo.readable) write_file(copy, read_file(photo.file));
    }
    return writer.finish();
}

}  // namespace circledet
