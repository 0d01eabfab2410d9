#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opencv2/core/types.hpp>

#include "circledet/dataset.hpp"

// What a label file says, before it is held against the photos. Each format's reader fills these, and
// assemble() applies the rules that all formats share.

namespace circledet {

struct RawShape {
    Box box;                       ///< Its upright bounds.
    std::optional<Circle> circle;  ///< Set if the shape has a centre and a radius of its own.
    std::string name;              ///< The class; may be empty.
    bool crowd = false;
    Attributes attributes;
    /// Four corners in order, if it may be a turned box. Only in pixels can that be told.
    std::vector<cv::Point2d> corners;
    bool elliptic = false;   ///< It is the ellipse inside those corners, even if they are upright.
    std::string group;       ///< Parts of one class with the same group are one object.
    std::string_view doubt;  ///< A literal that says why it may have been misread.
};

// The shape rules of docs/data.md. A shape without a circle gets one from circle_from_box.
RawShape circle_shape(const Circle& circle);
/// `angle` is in radians.
RawShape ellipse_shape(cv::Point2d centre, cv::Point2d radii, double angle);
RawShape box_shape(const Box& box);
/// A polygon, or corners in any order, as x, y, x, y and so on.
RawShape outline_shape(std::span<const double> coordinates);
/// The same for a format in which four corners that make a rectangle are a turned box.
RawShape turned_box_shape(std::span<const double> coordinates);

/// The shape in another frame, which must be in pixels. A circle keeps its radius.
RawShape mapped(RawShape shape, const std::function<cv::Point2d(cv::Point2d)>& map);

/// Makes one shape of the parts of each object, in the place of the first.
void join_groups(std::vector<RawShape>& shapes);

struct RawPhoto {
    std::string image;                 ///< The path as the labels give it.
    std::filesystem::path labels;      ///< The file that they are in.
    bool named_after_image = false;    ///< That file has the photo's name, which then outranks `image`.
    bool from_working_folder = false;  ///< The path may be as it was typed to circledet-detect.
    cv::Size2d stated;                 ///< The size that the labels give, if any.
    bool normalised = false;           ///< Coordinates are shares of the width and height.
    std::string split;                 ///< Left empty, it is taken from the paths.
    std::string id;
    std::vector<RawShape> shapes;
    Attributes attributes;
    std::string other_name;  ///< A name to look for if no photo has the first.
    bool listed = false;     ///< One of the set's lists names it.
    bool implied = false;    ///< It has no label file; `labels` is where it is listed.
    bool misread = false;    ///< One of its shapes could not be read.
    /// Gives the photo's bytes, if the label file holds them.
    std::function<std::string()> embedded;
};

struct RawSet {
    std::vector<std::string> classes;  ///< As declared, in order; labels may use others.
    std::map<int, std::string> class_numbers;
    std::vector<RawPhoto> photos;
    std::vector<Problem> problems;
    /// Whether photos in the same folders that no label mentions are part of the set, as background.
    bool includes_unlabelled = false;
    /// The splits that have lists. A photo that they omit is left out of those; and out of the set, if it has
    /// no split and train has a list.
    std::set<std::string> listed_splits;

    /// Adds what `read` returns to `photo`. If it throws, the object is left out and reported as `place`.
    void add_shape(RawPhoto& photo, const std::string& place, const std::function<RawShape()>& read);

    /// The photo of this name in the file `labels`, for formats with a row for each object.
    RawPhoto& photo_named(const std::string& image, const std::filesystem::path& labels);

private:
    std::map<std::pair<std::string, std::string>, std::size_t> named_;
};

/// Throws the Error for a line, a point or another shape that has no area.
[[noreturn]] void refuse_shape(const std::string& kind);

/// "train", "val" or "test" if a word of `name` is one of them or a synonym; else empty.
std::string split_named(const std::string& name);

/// The same if `name` has no other word, as "train2017" has none.
std::string split_named_alone(const std::string& name);

/// A photo's name without its folders and, if it has a photo's, its extension.
std::string bare_name(const std::filesystem::path& photo);

/// That of the photo that a label file is named after: "a" for a.xml and for a.jpg.xml.
std::string stem_of_photo(const std::filesystem::path& labels);

/// A path from a label file, which may have been written on Windows.
std::filesystem::path portable_path(std::string path);

}  // namespace circledet
