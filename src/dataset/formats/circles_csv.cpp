// A plain table of image,x,y,radius[,class], typed in a spreadsheet or written by a detector; or one without
// the image for each photo, named after it.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"
#include "dataset/split_lists.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

using Names = std::vector<std::string>;

/// The names of the columns x, y and size, the surest first. Each may also end in _px.
RequiredColumns circle_names() {
    RequiredColumns columns{{"cx", "c_x", "xc", "center_x", "centre_x", "x_center", "x_centre", "x"},
                            {"cy", "c_y", "yc", "center_y", "centre_y", "y_center", "y_centre", "y"},
                            {"radius", "diameter", "r"}};
    for (Names& names : columns) {
        for (std::size_t i = 0, count = names.size(); i < count; ++i) names.push_back(names[i] + "_px");
    }
    return columns;
}

bool recognises(const Glimpse& file) {
    return (file.extension == ".csv" || file.extension == ".tsv" || file.extension == ".txt") &&
           has_csv_header(file.head, circle_names());
}

bool holds_results(const Glimpse& file) {
    return file.head.starts_with("image,x,y,radius,class,score");
}

/// Which column holds what.
struct Columns {
    std::array<std::size_t, 3> circle{};  ///< x, y and the size.
    bool diameter = false;
    std::optional<std::size_t> image;
    std::optional<std::size_t> name;
    std::optional<std::size_t> split;
};

/// The column of the surest name that is in pixels and is no colour.
std::size_t pixel_column(const CsvTable& table, const Names& names) {
    const bool colours = table.column({"g"}) && table.column({"b"});
    std::string other;
    for (const std::string& name : names) {
        std::vector<std::size_t> found;
        for (std::size_t i = 0; i < table.header.size(); ++i) {
            if (table.header[i] != name) continue;
            const std::string& unit = table.units[i];
            if (name == "r" && colours) {
                other = "r, beside g and b, is a colour";
            } else if (unit.empty() || mentions(unit, "px") || mentions(unit, "pix")) {
                found.push_back(i);
            } else {
                other = fmt::format("{} is in \"{}\"", name, unit);
            }
        }
        if (found.size() > 1) throw Error(fmt::format("two columns are called {}; rename one", name));
        if (found.size() == 1) return found[0];
    }
    throw Error(fmt::format("the column {}; x, y and the radius or diameter must be in pixels", other));
}

Columns find_columns(const CsvTable& table) {
    Columns columns{.image = table.column({"image", "filename", "file_name", "file", "photo", "image_name",
                                           "image_path", "path"}),
                    .name = table.column({"class", "label", "class_name", "category"}),
                    .split = table.column({"split"})};
    std::ranges::transform(circle_names(), columns.circle.begin(),
                           [&](const Names& names) { return pixel_column(table, names); });
    columns.diameter = table.header[columns.circle[2]].starts_with("diameter");
    for (std::size_t i = 0; !columns.image && !table.rows.empty() && i < table.header.size(); ++i) {
        if (is_photo_name(table.rows[0].cells[i])) columns.image = i;
    }
    return columns;
}

/// In ASCII, and without a space that parts thousands, as in the French 1 210,5.
std::string plain_number(const std::string& cell) {
    std::string text = folded(cell);
    const std::size_t space = text.find(' ');
    if (space <= 3 && std::min(text.find_first_of(".,"), text.size()) == space + 4) text.erase(space, 1);
    return to_number(text) ? text : cell;
}

/// Whether the mark could part the thousands of a coordinate, as in 1,210.
bool could_part_thousands(const std::string& cell, std::size_t mark) {
    return (mark == 1 || mark == 2) && cell.size() == mark + 4 && cell[0] >= '1' && cell[0] <= '9';
}

/// 1,234 is a fraction or a thousand, by the locale. A table does not tell which if it has both marks, or if
/// all its other numbers are whole.
void check_numbers(const CsvTable& table, const Columns& columns) {
    std::map<char, std::string> first_with;
    bool any_whole = false;
    bool any_fraction = false;
    for (const CsvTable::Row& row : table.rows) {
        if (row.cells.size() > table.header.size()) {
            throw Error(fmt::format(
                "line {} has more cells than the header; put quotes around text or numbers with commas",
                row.line));
        }
        for (const std::size_t column : columns.circle) {
            const std::string& cell = row.cells[column];
            if (!to_number(cell)) continue;
            const std::size_t mark = cell.find_first_of(".,");
            any_whole = any_whole || mark == std::string::npos;
            if (mark == std::string::npos) continue;
            // Where commas part the cells, a point is a decimal one.
            any_fraction = any_fraction || !could_part_thousands(cell, mark) ||
                           (cell[mark] == '.' && table.separator == ',');
            if (!first_with.contains(cell[mark]))
                first_with[cell[mark]] = fmt::format("\"{}\" in line {}", cell, row.line);
        }
    }
    if (first_with.size() > 1) {
        throw Error(
            fmt::format("{} has a point and {} a comma; use one decimal mark, and no thousands separator",
                        first_with['.'], first_with[',']));
    }
    if (!first_with.empty() && any_whole && !any_fraction) {
        throw Error(first_with.begin()->second +
                    " may be a fraction or have a thousands separator; save it without one, or with another "
                    "number of decimals");
    }
}

RawShape read_row(const CsvTable& table, const CsvTable::Row& row, const Columns& columns) {
    const auto& [x, y, size] = columns.circle;
    RawShape shape = circle_shape({number(row.cells[x], "x"), number(row.cells[y], "y"),
                                   number(row.cells[size], "the radius") / (columns.diameter ? 2 : 1)});
    if (columns.name) shape.name = row.cells[*columns.name];
    for (std::size_t i = 0; i < table.header.size(); ++i) {
        const bool used =
            i == x || i == y || i == size || i == columns.image || i == columns.name || i == columns.split;
        if (!used && !row.cells[i].empty()) shape.attributes[table.header[i]] = row.cells[i];
    }
    return shape;
}

/// A photo never trains because a word in the column was not understood, or one of its rows says otherwise.
void read_split(const std::string& cell, std::size_t line, RawPhoto& photo) {
    if (cell.empty() || lower_case(cell) == "default") return;
    const std::string split = split_named(cell);
    if (split.empty())
        throw Error(fmt::format("line {}: the split \"{}\" is none of train, val and test", line, cell));
    if (!photo.split.empty() && photo.split != split)
        throw Error(fmt::format("line {}: {} is in {}, and on an earlier line in {}", line, photo.image,
                                split, photo.split));
    photo.split = split;
}

void read_table(CsvTable& table, const Columns& columns, const fs::path& file, RawSet& set) {
    for (CsvTable::Row& row : table.rows) {
        for (const std::size_t i : columns.circle) row.cells[i] = plain_number(row.cells[i]);
    }
    check_numbers(table, columns);
    if (!columns.image) set.photo_named(stem_of_photo(file), file).named_after_image = true;
    for (const CsvTable::Row& row : table.rows) {
        const std::string image = columns.image ? row.cells[*columns.image] : stem_of_photo(file);
        if (image.empty())
            throw Error(fmt::format("line {} names no image; fill it in on every row", row.line));
        if (const std::string word = lower_case(row.cells[columns.image.value_or(0)]);
            word == "total" || word == "sum" || word == "average") {
            set.problems.push_back(
                {"bad_shape", file, fmt::format("line {} is left out: it is a row of totals", row.line)});
            continue;
        }
        RawPhoto& photo = set.photo_named(image, file);
        photo.from_working_folder = table.column({"score"}).has_value();
        if (columns.split) read_split(row.cells[*columns.split], row.line, photo);
        // A row with only a name is a photo of nothing.
        if (std::ranges::all_of(columns.circle, [&](std::size_t i) { return row.cells[i].empty(); }))
            continue;
        set.add_shape(photo, fmt::format("line {}", row.line), [&] { return read_row(table, row, columns); });
    }
}

RawSet read(const SetFiles& files) {
    RawSet set;
    const bool paired =
        std::ranges::any_of(files.labels, [&](const fs::path& file) { return files.has_photo_for(file); });
    for (const fs::path& file : files.labels) {
        CsvTable table = read_csv(file, circle_names());
        const Columns columns = about(file, [&] { return find_columns(table); });
        if (!columns.image && !paired && !files.photos.empty()) {
            set.problems.push_back(
                {"unread_file", file, "not read: it has no column image, and is named after no photo"});
            continue;
        }
        about(file, [&] { read_table(table, columns, file, set); });
    }
    set.includes_unlabelled = std::ranges::all_of(set.photos, &RawPhoto::named_after_image);
    if (set.includes_unlabelled) apply_split_lists(files, set);
    return set;
}

fs::path photo_folder(const std::string& split) {
    return fs::path("images") / split;
}

std::vector<std::string> write(const Dataset& dataset, const fs::path& folder) {
    std::string csv = "image,x,y,radius,class\n";
    for (const Photo& photo : dataset.photos) {
        const std::string image = csv_text((photo_folder(photo.split) / photo.file).generic_string());
        if (photo.labels.empty()) csv += image + ",,,,\n";
        for (const Label& label : photo.labels) {
            csv +=
                fmt::format("{},{},{},{},{}\n", image, rounded(label.circle.x, 3), rounded(label.circle.y, 3),
                            rounded(label.circle.radius, 3), csv_text(dataset.classes[label.class_id]));
        }
    }
    write_file(folder / "labels.csv", csv);
    return {};
}

}  // namespace

constinit const Format csv_format{.name = "csv",
                                  .recognises = recognises,
                                  .read = read,
                                  .holds_results = holds_results,
                                  .photo_folder = photo_folder,
                                  .write = write,
                                  .keeps_circles = true};

}  // namespace circledet
