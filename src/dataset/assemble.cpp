#include "dataset/assemble.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/text.hpp"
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

    [[nodiscard]] cv::Point2d map(double x, double y) const {
        const cv::Point2d point(x * scale.x, y * scale.y);
        return turn ? stored_to_shown(point, *turn) : point;
    }
};

class Assembler {
public:
    Assembler(fs::path root, const PhotoFinder& finder, const ReadOptions& options)
        : root_(std::move(root)), finder_(&finder), options_(&options) {}

    Dataset run(RawSet raw) {
        lists_training_ = raw.lists_training;
        set_.problems = std::move(raw.problems);
        set_.class_numbers = std::move(raw.class_numbers);
        if (options_->single_class.empty() && options_->class_from.empty()) {
            for (const std::string& name : raw.classes) class_id(name);
        }
        for (RawPhoto& photo : raw.photos) add(std::move(photo));
        if (raw.includes_unlabelled) add_unlabelled();
        drop_unused_classes();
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

    int class_id(const std::string& name) {
        const auto [entry, fresh] = class_ids_.try_emplace(name, static_cast<int>(set_.classes.size()));
        if (fresh) set_.classes.push_back(name);
        return entry->second;
    }

    /// Sets the photo's file, and returns its header if it can be read.
    std::optional<ImageHeader> locate(const RawPhoto& raw, Photo& photo) {
        const std::vector<fs::path> found = finder_->find(raw);
        photo.file = found.size() == 1 ? found[0] : portable_path(raw.image);
        if (found.empty()) {
            report("missing_image", photo.file,
                   "no such photo was found; ReadOptions::images names a folder to search");
        } else if (found.size() > 1) {
            report(
                "missing_image", photo.file,
                fmt::format("both {} and {} could be this photo; ReadOptions::images names the folder to use",
                            found[0].string(), found[1].string()));
        } else {
            try {
                return read_image_header(photo.file);
            } catch (const Error& error) {
                report("broken_image", photo.file,
                       std::string(error.what()).substr(photo.file.string().size() + 2));
            }
        }
        return std::nullopt;
    }

    /// The stated size tells which frame the labels were drawn in. Returns nothing if it fits none.
    std::optional<LabelFrame> frame_for(const RawPhoto& raw, const std::optional<ImageHeader>& header,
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
        if (raw.normalised) return LabelFrame{.scale = {1.0 * size.width, 1.0 * size.height}};
        if (!header || stated.empty() || cv::Size(stated) == size) return LabelFrame{};
        if (cv::Size(stated) == header->stored) return LabelFrame{.turn = header};
        report("wrong_size", photo.file,
               fmt::format("the photo is left out: it is {} x {}, but {} states {} x {}", size.width,
                           size.height, raw.labels.filename().string(), stated.width, stated.height));
        return std::nullopt;
    }

    std::string split_for(const RawPhoto& raw, const Photo& photo) const {
        if (!raw.split.empty()) return raw.split;
        if (std::string split = split_of_folder(root_ / photo.file, root_); !split.empty()) return split;
        // The set's own folder counts only if it is named for nothing else: not "tomato-test".
        const std::string folder = root_.filename().string();
        return words_of(folder, " _-.").size() == 1 ? split_named(folder) : "";
    }

    void add(RawPhoto raw) {
        if (raw.split.empty()) raw.split = split_of_folder(raw.labels, root_);
        if (raw.split.empty() && !raw.named_after_image) raw.split = split_named(raw.labels.stem().string());
        Photo photo{.id = raw.id, .attributes = raw.attributes};
        const std::optional<ImageHeader> header = locate(raw, photo);
        photo.readable = header.has_value();
        photo.split = split_for(raw, photo);
        if (photo.split.empty() && lists_training_)
            return report("unlisted", raw.labels, "left out: the set's lists put it in no split");
        const auto [earlier, fresh] = seen_.try_emplace(
            {photo.file.string(), photo.readable ? "" : photo.split}, std::pair(raw.labels, photo.split));
        if (!fresh && earlier->second.second == photo.split) {
            report("repeated_image", raw.labels,
                   fmt::format("its labels for {} are left out: {} has labels for that photo already",
                               photo.file.filename().string(), earlier->second.first.filename().string()));
            return;
        }
        const std::optional<LabelFrame> frame = frame_for(raw, header, photo);
        if (!frame) return;
        // Shares of an unknown size mean nothing; the photo has been reported.
        if (raw.normalised && !header) raw.shapes.clear();
        for (RawShape& shape : raw.shapes) add_label(std::move(shape), *frame, raw.labels, photo);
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

    void add_label(RawShape shape, const LabelFrame& frame, const fs::path& file, Photo& photo) {
        const auto leave_out = [&](const char* kind, std::string_view cause) {
            report(kind, file,
                   fmt::format("the object at ({:.6g}, {:.6g}) in {} is left out: {}", shape.box.x0,
                               shape.box.y0, photo.file.filename().string(), cause));
        };
        const cv::Point2d a = frame.map(shape.box.x0, shape.box.y0);
        const cv::Point2d b = frame.map(shape.box.x1, shape.box.y1);
        const Box box = outline_shape(std::array{a.x, a.y, b.x, b.y}).box;
        // Without a size, only the top and left edges of the frame are known.
        constexpr double far = 1e7;
        const Box whole = photo.width > 0 ? frame_of(photo.width, photo.height) : Box{0, 0, far, far};
        const Circle drawn = shape.circle.value_or(Circle{0, 0, 1});
        if (!(shape.box.area() > 0 && drawn.radius > 0)) return leave_out("empty_shape", "it has no size");
        if (!(box.width() + box.height() + std::abs(drawn.x) + std::abs(drawn.y) + drawn.radius < far)) {
            return leave_out("bad_shape", "it is millions of pixels across");
        }
        if (intersection(box, whole).area() <= 0) return leave_out("bad_shape", "it lies outside the photo");

        const std::optional<std::string> name = class_name(shape, photo);
        if (!name) return leave_out("missing_attribute", "it has no " + options_->class_from);
        const cv::Point2d centre = frame.map(drawn.x, drawn.y);
        const auto difficult = shape.attributes.extract("difficult");
        photo.labels.push_back(
            {.circle = shape.circle ? Circle{centre.x, centre.y, drawn.radius} : circle_from_box(box, whole),
             .box = box,
             .class_id = class_id(*name),
             .difficult = difficult && is_true(difficult.mapped()),
             .crowd = shape.crowd,
             .attributes = std::move(shape.attributes)});
    }

    /// Labelling tools write no file for a photo in which nothing was drawn.
    void add_unlabelled() {
        std::set<fs::path> folders;
        for (const Photo& photo : set_.photos) folders.insert(photo.file.parent_path());
        std::set<fs::path> reported;
        for (const Problem& problem : set_.problems) reported.insert(problem.file);
        for (const fs::path& file : finder_->photos()) {
            if (folders.contains(file.parent_path()) && !seen_.contains({file.string(), ""}) &&
                !reported.contains(file)) {
                add({.image = file.filename().string(), .labels = file, .named_after_image = true});
            }
        }
    }

    void drop_unused_classes() {
        std::vector<int> new_ids(set_.classes.size(), -1);
        for (const Photo& photo : set_.photos) {
            for (const Label& label : photo.labels) new_ids[label.class_id] = 0;
        }
        std::vector<std::string> used;
        for (std::size_t i = 0; i < new_ids.size(); ++i) {
            if (new_ids[i] < 0) continue;
            new_ids[i] = static_cast<int>(used.size());
            used.push_back(set_.classes[i]);
        }
        for (Photo& photo : set_.photos) {
            for (Label& label : photo.labels) label.class_id = new_ids[label.class_id];
        }
        set_.classes = std::move(used);
    }

    fs::path root_;
    const PhotoFinder* finder_;
    const ReadOptions* options_;
    bool lists_training_ = false;
    Dataset set_;
    std::unordered_map<std::string, int> class_ids_;
    std::set<std::string> attribute_names_;
    std::set<fs::path> nameless_;  ///< Photos with an object that has no class.
    /// By photo (and by split, if it is missing): the label file that named it first, and its split there.
    std::map<std::pair<std::string, std::string>, std::pair<fs::path, std::string>> seen_;
};

}  // namespace

Dataset assemble(RawSet raw, const fs::path& root, const PhotoFinder& finder, const ReadOptions& options) {
    return Assembler(root, finder, options).run(std::move(raw));
}

}  // namespace circledet
