#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "circledet/error.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

/// Facts about an object or a photo, such as occluded=1 or lighting=shade.
using Attributes = std::map<std::string, std::string>;

/// One labelled object, in the pixels of the photo as a viewer shows it.
struct Label {
    Circle circle;
    Box box;                 ///< The box that was drawn, or the upright box around another shape.
    int class_id = 0;        ///< Index into Dataset::classes.
    bool difficult = false;  ///< Trained on, but neither required nor penalised in evaluation.
    bool crowd = false;      ///< A region of many objects, ignored in training and evaluation.
    Attributes attributes;
    bool any_class = false;  ///< A crowd region that holds for every class, whatever its class_id.
};

struct Photo {
    std::filesystem::path file;  ///< Where it was found; if it was not, the name that the labels give.
    bool readable = false;       ///< Whether it was found, with a sound header.
    int width = 0;               ///< Zero if neither the photo nor its labels give a size.
    int height = 0;
    std::string split;  ///< "train", "val" or "test"; empty if the set does not say.
    std::string id;     ///< Its COCO image id, if it has one.
    std::vector<Label> labels;
    Attributes attributes;
    /// Set if `file` was unpacked from a zip or a label file: the temporary folder that holds it, which is
    /// removed with the last copy of this pointer.
    std::shared_ptr<const std::filesystem::path> scratch;
    /// False if no label file speaks of it. With no labels, it then may hold objects that nobody has marked.
    bool labelled = true;
};

/// Something wrong in a set. docs/data.md lists the kinds.
struct Problem {
    std::string kind;
    std::filesystem::path file;
    std::string message;
};

struct Dataset {
    std::string format;                ///< What it was read from, such as "voc".
    std::vector<std::string> classes;  ///< The classes that some label has, in the order that the set gives.
    /// The set's own numbers for its classes: COCO's category ids or YOLO's indices. Empty if it has none.
    std::map<int, std::string> class_numbers;
    std::vector<Photo> photos;
    std::vector<Problem> problems;  ///< What was left out or changed in reading.
};

struct ReadOptions {
    std::filesystem::path images;  ///< A folder to search for the photos, if they are not beside the labels.
    std::string single_class;      ///< If set, every object gets this class.
    std::string class_from;        ///< If set, each object's class is its value of this attribute.
};

/// Reads a folder, a zip or a label file in any supported format. Throws Error if it holds no labels or a
/// label file cannot be parsed; lesser faults go into Dataset::problems.
CIRCLEDET_API Dataset read_dataset(const std::filesystem::path& set, const ReadOptions& options = {});

/// Joins sets, matching their classes by name.
CIRCLEDET_API Dataset merge(std::vector<Dataset> sets);

struct SplitOptions {
    double val = 0.15;  ///< The share of the photos for validation.
    double test = 0.15;
    std::uint64_t seed = 0;
};

/// Gives every photo a new split. Near-duplicates, the tiles of one photo and the frames of one video stay
/// together. Returns remarks for the user.
CIRCLEDET_API std::vector<std::string> assign_splits(std::vector<Photo>& photos, const SplitOptions& options);

/// Writes a set, with copies of its photos, into a new or empty folder. `format` is coco, yolo, voc,
/// labelme, cvat or csv. Returns remarks on what that format cannot hold.
CIRCLEDET_API std::vector<std::string> write_dataset(const Dataset& dataset, const std::string& format,
                                                     const std::filesystem::path& folder);

}  // namespace circledet
