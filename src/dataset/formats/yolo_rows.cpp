#include "dataset/formats/yolo_rows.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

using Words = std::vector<std::string>;

/// Where spaces part the values, a comma within one is a decimal mark.
Words split_row(const std::string& line) {
    Words words = words_of(line, " \t;");
    if (words.size() < 5) return words_of(line, " \t;,");
    for (std::string& word : words) {
        if (word.ends_with(',')) word.pop_back();
    }
    return words;
}

bool is_row(const std::string& line) {
    return !line.empty() && !line.starts_with('#');
}

std::optional<int> as_index(const std::string& word) {
    const double value = to_number(word).value_or(-1);
    return value >= 0 && value < 1e6 && value == std::floor(value) ? std::optional(static_cast<int>(value))
                                                                   : std::nullopt;
}

std::string class_of(const std::string& word, const ClassNames& names) {
    if (const std::optional<int> index = as_index(word)) {
        if (names.empty()) return std::to_string(*index);
        if (names.contains(*index)) return names.at(*index);
    }
    if (!to_number(word) && std::ranges::any_of(names, [&](const auto& name) { return name.second == word; }))
        return word;
    throw Error(fmt::format("the class {} is not among the set's names", word.substr(0, 40)));
}

/// After the box come x, y and a visibility of 0, 1 or 2 for each.
bool has_keypoints(const std::vector<double>& values) {
    if (values.size() < 7 || (values.size() - 4) % 3 != 0) return false;
    for (std::size_t i = 6; i < values.size(); i += 3) {
        if (values[i] != 0 && values[i] != 1 && values[i] != 2) return false;
    }
    return true;
}

/// A detector ends a row with its score, and a tracker adds its id. Two such values look like one more point,
/// but an id is whole. It can be told from the frame's edge by what the rest of the outline, or of the file,
/// is like.
void drop_extras(std::vector<double>& values, bool among_outlines) {
    const auto is_id = [](double value) { return value >= 1 && value == std::floor(value); };
    if (values.size() % 2 == 1) return values.pop_back();
    if (values.size() == 6 && !among_outlines) {
        if (is_id(values[4]) || is_id(values[5]) || values[5] == 0) values.resize(4);
        return;
    }
    double lowest = 0;
    for (std::size_t i = 1; i + 2 < values.size(); i += 2) lowest = std::max(lowest, values[i]);
    const double last = values.back();
    if (values.size() > 8 && is_id(last) && (last > 1 || lowest < 0.9)) values.resize(values.size() - 2);
}

RawShape read_row(const Words& words, const ClassNames& names, bool keypoints, bool among_outlines) {
    if (words.size() < 5) throw Error("expected a class, then cx cy w h or a polygon");
    std::vector<double> v;
    for (const std::string& word : std::span(words).subspan(1)) v.push_back(number(word, "each value"));
    if (keypoints || has_keypoints(v)) v.resize(4);
    drop_extras(v, among_outlines);
    if (std::ranges::max(v) > 2)
        throw Error("its coordinates must be shares of the photo's size, from 0 to 1, not pixels");
    RawShape shape = v.size() > 4
                         ? turned_box_shape(v)
                         : box_shape({v[0] - v[2] / 2, v[1] - v[3] / 2, v[0] + v[2] / 2, v[1] + v[3] / 2});
    const bool fits_as_box = std::abs(2 * v[0] - 1) + v[2] < 1.01 && std::abs(2 * v[1] - 1) + v[3] < 1.01;
    if (v.size() == 6 && !among_outlines && fits_as_box)
        shape.doubt = "six values are read as a triangle, not as a box and two more";
    shape.name = class_of(words[0], names);
    return shape;
}

}  // namespace

bool holds_yolo_rows(std::string_view head) {
    const std::vector<std::string> lines = lines_of(head.substr(0, 4096));
    const auto first = std::ranges::find_if(lines, is_row);
    const Words words = first == lines.end() ? Words() : split_row(*first);
    return words.size() >= 5 && as_index(words[0]) && to_number(words[1]);
}

void read_yolo_rows(RawPhoto& photo, const ClassNames& names, bool keypoints, RawSet& set) {
    const std::vector<std::string> lines = lines_of(read_text(photo.labels));
    std::vector<Words> rows;
    rows.reserve(lines.size());
    for (const std::string& line : lines) rows.push_back(is_row(line) ? split_row(line) : Words());
    const bool outlines = std::ranges::any_of(rows, [](const Words& row) { return row.size() >= 9; });
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].empty()) continue;
        set.add_shape(photo, fmt::format("line {}", i + 1),
                      [&] { return read_row(rows[i], names, keypoints, outlines); });
    }
}

}  // namespace circledet
