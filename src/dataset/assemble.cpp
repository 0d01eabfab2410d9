#include "dataset/assemble.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/class_names.hpp"
#include "dataset/photo_finder.hpp"
#include "dataset/scratch.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// The split that a folder between `root` and `file` is named after.
std::string split_of_folder(const fs::path& file, const fs::path& root) {
    const fs::path relative = file.parent_path().lexically_relative(root);
    std::string split;
    for (const fs::path& part : relative) {
        if (part == "..") return "";
        if (std::string named = split_named(part.string()); !named.empty()) split = std::move(named);
    }
    return split;
}

/// Maps the coordinates of a photo's labels to those of the photo as it is shown.
struct LabelFrame {
    cv::Point2d scale{1, 1};
    std::optional<ImageHeader> turn;

    cv::Point2d operator()(cv::Point2d point) const {
        const cv::Point2d scaled(point.x * scale.x, point.y * scale.y);
        return turn ? stored_to_shown(scaled, *turn) : scaled;
    }
};

/// The stated size tells which frame the labels were drawn in; nothing if it fits none. Shares of the size
/// fit any photo of the same shape.
std::optional<LabelFrame> frame_for(const RawPhoto& raw, const ImageHeader& header) {
    const auto fits = [&](cv::Size size) {
        if (raw.stated.empty()) return true;
        return raw.normalised ? std::abs(raw.stated.aspectRatio() / size.aspectRatio() - 1) < 0.02
                              : cv::Size(raw.stated) == size;
    };
    const bool shown = fits(header.shown());
    if (!shown && !fits(header.stored)) return std::nullopt;
    const cv::Size2d size = shown ? header.shown() : header.stored;
    return LabelFrame{.scale = raw.normalised ? cv::Point2d(size.width, size.height) : cv::Point2d(1, 1),
                      .turn = shown ? std::nullopt : std::optional(header)};
}

/// Takes a yes-or-no attribute out, in any letter case.
bool take_mark(Attributes& attributes, std::string_view name) {
    bool set = false;
    std::erase_if(attributes, [&](const auto& attribute) {
        const bool named = lower_case(attribute.first) == name;
        set = set || (named && is_true(attribute.second));
        return named;
    });
    return set;
}

/// Why a label may be in other terms than its format's; empty if nothing suggests that.
std::string_view doubt_about(const Label& label, bool round, const Box& frame) {
    const auto is_share = [](double value) { return value > 0 && value < 1; };
    if (is_share(label.circle.x) && is_share(label.circle.y))
        return "the centre is within the first pixel; coordinates must be in pixels";
    if (!round && !label.crowd && intersection(label.box, frame).area() < 0.75 * label.box.area())
        return "the box reaches far past the frame; are corners, centres and sides mixed up?";
    return "";
}

class Assembler {
public:
    Assembler(const SetFiles& files, const ReadOptions& options)
        : files_(&files), options_(&options), scratch_(files.scratch) {}

    Dataset run(RawSet raw) {
        listed_splits_ = std::move(raw.listed_splits);
        set_.problems = std::move(raw.problems);
        set_.class_numbers = std::move(raw.class_numbers);
        if (options_->single_class.empty() && options_->class_from.empty()) {
            for (const std::string& name : raw.classes) class_id(name);
        }
        add_all(raw.photos);
        if (raw.includes_unlabelled) add_unlabelled();
        settle_classes(set_, files_->root);
        for (const auto& [where, count] : doubts_)
            report("doubtful_shape", where.first,
                   fmt::format("{}: {}", counted(count, "object"), where.second));
        if (set_.classes.size() > 1) {
            for (const fs::path& file : nameless_)
                report("no_class", file, "an object has no class, and is called \"object\"");
        }
        if (!options_->class_from.empty() && set_.classes.empty()) {
            throw Error(fmt::format("no object has the attribute \"{}\"; their attributes are: {}",
                                    options_->class_from, fmt::join(attribute_names_, ", ")));
        }
        return std::move(set_);
    }

private:
    void report(const char* kind, const fs::path& file, std::string message) {
        set_.problems.push_back({kind, file, std::move(message)});
    }

    void report_repeat(const fs::path& labels, const fs::path& photo, const fs::path& used) {
        report("repeated_image", labels,
               fmt::format("its labels for {} are left out: {} has labels for that photo already",
                           photo.filename().string(), used.filename().string()));
    }

    int class_id(const std::string& name) {
        const auto [entry, fresh] = class_ids_.try_emplace(name, static_cast<int>(set_.classes.size()));
        if (fresh) set_.classes.push_back(name);
        return entry->second;
    }

    void add_all(std::vector<RawPhoto>& entries) {
        for (RawPhoto& entry : entries) {
            if (entry.split.empty() && !entry.implied)
                entry.split = split_of_folder(entry.labels, files_->root);
            if (entry.split.empty() && !entry.implied && !entry.named_after_image)
                entry.split = split_named(entry.labels.stem().string());
        }
        const std::vector<Place> places = find_photos(entries, files_->photos);
        for (std::size_t i = 0; i < entries.size(); ++i) {
            const std::optional<std::size_t> rival = places[i].outranked_by;
            if (!rival) continue;
            RawPhoto& holder = entries[*rival];
            if (!entries[i].implied) {
                report_repeat(entries[i].labels, places[i].file, holder.labels);
            } else if (!holder.listed) {
                holder.listed = true;
                if (!entries[i].split.empty()) holder.split = entries[i].split;
            }
        }
        for (std::size_t i = 0; i < entries.size(); ++i) {
            if (!places[i].outranked_by) add(std::move(entries[i]), places[i]);
        }
    }

    /// Sets the photo's file, and returns its header if it can be read.
    std::optional<ImageHeader> open(const RawPhoto& raw, const Place& place, Photo& photo) {
        photo.file = place.file.empty() ? portable_path(raw.image) : place.file;
        std::optional<ImageHeader> header;
        std::string cause = place.cause;
        const auto read_header = [&] {
            try {
                header = read_image_header(photo.file);
            } catch (const Error& error) {
                header.reset();
                cause = std::string(error.what()).substr(photo.file.string().size() + 2);
            }
        };
        if (!place.file.empty()) read_header();
        if (raw.embedded && !(header && frame_for(raw, *header))) {
            photo.file = unpack(raw);
            read_header();
        }
        if (scratch_ && photo.file.string().starts_with(scratch_->string())) photo.scratch = scratch_;
        const bool found = raw.embedded || !place.file.empty();
        if (!header) report(found ? "broken_image" : "missing_image", photo.file, cause);
        return header;
    }

    /// Writes the photo that a label file holds, under that file's own path.
    fs::path unpack(const RawPhoto& raw) {
        if (!scratch_) scratch_ = make_scratch();
        const bool inside = raw.labels.string().starts_with(scratch_->string());
        const std::string bytes = raw.embedded();
        const fs::path file = (inside ? raw.labels : *scratch_ / raw.labels.relative_path()).parent_path() /
                              (stem_of_photo(raw.labels) + (bytes.starts_with("\x89PNG") ? ".png" : ".jpg"));
        write_file(file, bytes);
        return file;
    }

    std::string split_for(const RawPhoto& raw, const Photo& photo) const {
        if (!raw.split.empty()) return raw.split;
        const fs::path& root = files_->root;
        if (std::string split = split_of_folder(root / photo.file, root); !split.empty()) return split;
        // The set's own folder counts only if it is named for nothing else: not "tomato-test".
        const std::string folder =
            (files_->scratch && extension_of(root) == ".zip" ? root.stem() : root.filename());
        return words_of(folder, " _-.").size() == 1 ? split_named(folder) : "";
    }

    bool is_unlisted(const RawPhoto& raw, const Photo& photo) const {
        if (raw.listed) return false;
        return photo.split.empty() ? listed_splits_.contains("train")
                                   : listed_splits_.contains(photo.split) && photo.readable;
    }

    /// Sets the photo's size, and returns the frame of its labels. Reports if they have none.
    std::optional<LabelFrame> measure(const RawPhoto& raw, const std::optional<ImageHeader>& header,
                                      Photo& photo) {
        const cv::Size2d stated = raw.stated;
        const auto sound = [](double side) { return side >= 0 && side <= max_image_pixels; };
        if (!sound(stated.width) || !sound(stated.height)) {
            report("wrong_size", raw.labels,
                   fmt::format("{} is left out: its labels state the size {} x {}", raw.image, stated.width,
                               stated.height));
            return std::nullopt;
        }
        const cv::Size size = header ? header->shown() : cv::Size(stated);
        photo.width = size.width;
        photo.height = size.height;
        if (!header) return LabelFrame{.scale = raw.normalised ? cv::Point2d(size) : cv::Point2d(1, 1)};
        const std::optional<LabelFrame> frame = frame_for(raw, *header);
        if (!frame) {
            report("wrong_size", photo.file,
                   fmt::format("the photo is left out: it is {} x {}, but {} states {} x {}", size.width,
                               size.height, raw.labels.filename().string(), stated.width, stated.height));
        }
        return frame;
    }

    void add(RawPhoto raw, const Place& place) {
        Photo photo{.id = raw.id, .attributes = raw.attributes, .labelled = !raw.implied};
        const std::optional<ImageHeader> header = open(raw, place, photo);
        photo.readable = header.has_value();
        photo.split = split_for(raw, photo);
        taken_.insert({photo.file.string(), place.file.string()});
        if (is_unlisted(raw, photo))
            return report("unlisted", raw.labels, "left out: the set's lists omit it");
        const auto [earlier, fresh] = seen_.try_emplace(
            {photo.file.string(), photo.readable ? "" : photo.split}, std::pair(raw.labels, photo.split));
        if (!fresh && earlier->second.second == photo.split) {
            if (!raw.implied) report_repeat(raw.labels, photo.file, earlier->second.first);
            return;
        }
        const std::optional<LabelFrame> frame = measure(raw, header, photo);
        if (!frame) return;
        // Shares of an unknown size mean nothing; the photo has been reported.
        if (raw.normalised && photo.width == 0) raw.shapes.clear();
        for (RawShape& shape : raw.shapes) add_label(mapped(std::move(shape), *frame), raw, photo);
        if (photo.labels.empty() && raw.misread) {
            return report("unread_labels", photo.file,
                          "the photo is left out: it has labels, and none of them could be read");
        }
        set_.photos.push_back(std::move(photo));
    }

    /// The shape's class under the options, or nothing if it lacks the attribute that gives it.
    std::optional<std::string> class_name(const RawShape& shape, const Photo& photo) {
        if (!options_->single_class.empty()) return options_->single_class;
        if (options_->class_from.empty()) {
            if (!trimmed(shape.name).empty()) return trimmed(shape.name);
            nameless_.insert(photo.file);
            return "object";
        }
        for (const Attributes* attributes : {&shape.attributes, &photo.attributes}) {
            for (const auto& [key, value] : *attributes) {
                attribute_names_.insert(key);
                if (lower_case(key) == lower_case(options_->class_from) && !trimmed(value).empty())
                    return trimmed(value);
            }
        }
        return std::nullopt;
    }

    void add_label(RawShape shape, RawPhoto& raw, Photo& photo) {
        const Box& box = shape.box;
        const auto leave_out = [&](const char* kind, std::string_view cause) {
            report(kind, raw.labels,
                   fmt::format("the object at ({:.6g}, {:.6g}) in {} is left out: {}", box.x0, box.y0,
                               photo.file.filename().string(), cause));
            raw.misread = raw.misread || kind == std::string_view("bad_shape");
        };
        // Without a size, only the top and left edges of the frame are known.
        constexpr double far = 1e7;
        const Box whole = photo.width > 0 ? frame_of(photo.width, photo.height) : Box{0, 0, far, far};
        const Circle drawn = shape.circle.value_or(Circle{0, 0, 1});
        if (!(box.area() > 0 && drawn.radius > 0)) return leave_out("empty_shape", "it has no size");
        if (!(box.width() + box.height() + std::abs(drawn.x) + std::abs(drawn.y) + drawn.radius < far)) {
            return leave_out("bad_shape", "it is millions of pixels across");
        }
        if (intersection(box, whole).area() <= 0) return leave_out("bad_shape", "it lies outside the photo");
        const double side = shape.circle ? 2 * drawn.radius : std::max(box.width(), box.height());
        if (side < 1 && !raw.normalised)
            return leave_out("bad_shape", "it is less than a pixel across; coordinates must be in pixels");

        Label label{.circle = shape.circle ? drawn : circle_from_box(box, whole), .box = box};
        label.any_class = take_mark(shape.attributes, "ignore") || trimmed(shape.name) == "__ignore__";
        if (!label.any_class) {
            const std::optional<std::string> name = class_name(shape, photo);
            if (!name) return leave_out("missing_attribute", "it has no " + options_->class_from);
            label.class_id = class_id(*name);
        }
        label.difficult = take_mark(shape.attributes, "difficult");
        label.crowd = take_mark(shape.attributes, "iscrowd") || shape.crowd || label.any_class;
        label.attributes = std::move(shape.attributes);
        const std::string_view doubt =
            shape.doubt.empty() ? doubt_about(label, shape.circle.has_value(), whole) : shape.doubt;
        if (!doubt.empty()) ++doubts_[{raw.labels, doubt}];
        photo.labels.push_back(std::move(label));
    }

    /// Labelling tools write no file for a photo in which nothing was drawn. One whose file was not read is
    /// no background.
    void add_unlabelled() {
        std::set<fs::path> folders;
        for (const Photo& photo : set_.photos) folders.insert(photo.file.parent_path());
        std::set<std::string> unread;
        for (const fs::path& file : files_->unread) unread.insert(folded(stem_of_photo(file)));
        for (const fs::path& file : files_->photos) {
            if (folders.contains(file.parent_path()) && !taken_.contains(file.string()) &&
                !unread.contains(folded(file.stem().string()))) {
                add({.image = file.filename().string(), .labels = file, .implied = true}, {.file = file});
            }
        }
    }

    const SetFiles* files_;
    const ReadOptions* options_;
    std::shared_ptr<const fs::path> scratch_;
    std::set<std::string> listed_splits_;
    Dataset set_;
    std::unordered_map<std::string, int> class_ids_;
    std::set<std::string> attribute_names_;
    std::set<fs::path> nameless_;  ///< Photos with an object that has no class.
    std::set<std::string> taken_;  ///< Photos that some labels are about, also those that were left out.
    std::map<std::pair<fs::path, std::string_view>, std::size_t> doubts_;
    /// By photo (and by split, if it is missing): the label file that named it first, and its split there.
    std::map<std::pair<std::string, std::string>, std::pair<fs::path, std::string>> seen_;
};

}  // namespace

Dataset assemble(RawSet raw, const SetFiles& files, const ReadOptions& options) {
    return Assembler(files, options).run(std::move(raw));
}

}  // namespace circledet
