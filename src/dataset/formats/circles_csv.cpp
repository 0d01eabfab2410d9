// A plain table of image,x,y,radius[,class], typed in a spreadsheet or written by circledet-detect.

#include <algorithm>

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dataset/formats/formats.hpp"

namespace circledet {
namespace {

/// The names that each column may have.
struct Columns {
    std::vector<std::string> image{"image", "filename",   "file_name",  "file",
                                   "photo", "image_name", "image_path", "path"};
    std::vector<std::string> x{"x", "cx", "center_x", "centre_x"};
    std::vector<std::string> y{"y", "cy", "center_y", "centre_y"};
    std::vector<std::string> size{"radius", "r", "diameter"};
    std::vector<std::string> name{"class", "label", "class_name", "category"};

    [[nodiscard]] RequiredColumns required() const { return {image, x, y, size}; }
};

bool recognises(const fs::path& file, std::string_view head) {
    const std::string extension = extension_of(file);
    return (extension == ".csv" || extension == ".tsv" || extension == ".txt") &&
           has_csv_header(head, Columns().required());
}

/// 1,234 is a fraction or a thousand, by the locale. A table with both marks does not tell which.
void check_numbers(const CsvTable& table, const Columns& columns) {
    std::string with_point;
    std::string with_comma;
    for (const CsvTable::Row& row : table.rows) {
        if (row.cells.size() > table.header.size()) {
            throw Error(fmt::format(
                "line {} has more cells than the header; put quotes around text or numbers with commas",
                row.line));
        }
        for (const auto* names : {&columns.x, &columns.y, &columns.size}) {
            const std::string cell = table.cell(row, *names);
            const std::string place = fmt::format("\"{}\" in line {}", cell, row.line);
            if (mentions(cell, ".") && with_point.empty() && to_number(cell)) with_point = place;
            if (mentions(cell, ",") && with_comma.empty() && to_number(cell)) with_comma = place;
        }
    }
    if (!with_point.empty() && !with_comma.empty()) {
        throw Error(
            fmt::format("{} has a point and {} a comma; use one decimal mark, and no thousands separator",
                        with_point, with_comma));
    }
}

RawShape read_row(const CsvTable& table, const CsvTable::Row& row, const Columns& columns) {
    const bool diameter = !table.column({"radius", "r"});
    RawShape shape =
        circle_shape({number(table.cell(row, columns.x), "x"), number(table.cell(row, columns.y), "y"),
                      number(table.cell(row, columns.size), "the radius") / (diameter ? 2 : 1)});
    shape.name = table.cell(row, columns.name);
    for (std::size_t i = 0; i < table.header.size(); ++i) {
        const auto is_this = [&](const auto* names) { return table.column(*names) == i; };
        const bool used = std::ranges::any_of(
            std::array{&columns.image, &columns.x, &columns.y, &columns.size, &columns.name}, is_this);
        if (!used && !row.cells[i].empty()) shape.attributes[table.header[i]] = row.cells[i];
    }
    shape.attributes.erase("split");
    return shape;
}

RawSet read(const SetFiles& files) {
    const Columns columns;
    RawSet set;
    for (const fs::path& file : files.labels) {
        const CsvTable table = read_csv(file, columns.required());
        about(file, [&] { check_numbers(table, columns); });
        for (const CsvTable::Row& row : table.rows) {
            const std::string image = table.cell(row, columns.image);
            if (image.empty())
                throw Error(fmt::format("{}: line {} names no image; fill it in on every row", file.string(),
                                        row.line));
            if (const std::string word = lower_case(image);
                word == "total" || word == "sum" || word == "average") {
                set.problems.push_back(
                    {"bad_shape", file, fmt::format("line {} is left out: it is a row of totals", row.line)});
                continue;
            }
            RawPhoto& photo = set.photo_named(image, file);
            photo.from_working_folder = table.column({"score"}).has_value();
            if (photo.split.empty()) photo.split = split_named(table.cell(row, {"split"}));
            // A row with only a name is a photo of nothing.
            if ((table.cell(row, columns.x) + table.cell(row, columns.y) + table.cell(row, columns.size))
                    .empty())
                continue;
            set.add_shape(photo, fmt::format("line {}", row.line),
                          [&] { return read_row(table, row, columns); });
        }
    }
    return set;
}

void write(const Dataset& dataset, const fs::path& folder) {
    std::string csv = "image,x,y,radius,class\n";
    for (const Photo& photo : dataset.photos) {
        const std::string image = csv_text(photo.file.generic_string());
        if (photo.labels.empty()) csv += image + ",,,,\n";
        for (const Label& label : photo.labels) {
            csv +=
                fmt::format("{},{},{},{},{}\n", image, rounded(label.circle.x, 3), rounded(label.circle.y, 3),
                            rounded(label.circle.radius, 3), csv_text(dataset.classes[label.class_id]));
        }
    }
    write_file(folder / "labels.csv", csv);
}

}  // namespace

constinit const Format csv_format{
    .name = "csv",
    .recognises = recognises,
    .read = read,
    .photo_folder = [](const std::string& split) { return fs::path("images") / split; },
    .write = write,
    .keeps_circles = true};

}  // namespace circledet
