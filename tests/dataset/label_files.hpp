#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "fuzz_rounds.hpp"
#include "io/image.hpp"
#include "support.hpp"

namespace circledet {

/// "PATH SPLIT CLASS CLASS" for each photo that was found, with its path from the working folder.
inline std::vector<std::string> contents(const Dataset& set) {
    std::vector<std::string> lines;
    for (const Photo& photo : set.photos) {
        if (!photo.readable) continue;
        std::string& line = lines.emplace_back(photo.file.lexically_relative(fs::current_path()).string());
        if (!photo.split.empty()) line += " " + photo.split;
        for (const Label& label : photo.labels) line += " " + set.classes.at(label.class_id);
    }
    return lines;
}

/// A set with one photo of 100 x 80 pixels.
class Reader : public InScratch {
protected:
    static void add_photo(const fs::path& file = "set/images/a.jpg") {
        write_image(file, draw_discs({100, 80}, {}));
    }

    static Dataset read(const std::string& name, const std::string& text, const ReadOptions& options = {}) {
        add_photo();
        write_file("set/" + name, text);
        Dataset set = read_dataset(name.ends_with(".jsonl") ? "set/" + name : "set", options);
        fs::remove("set/" + name);
        return set;
    }

    static Circle only_circle(const Dataset& set) {
        EXPECT_THAT(set.photos, SizeIs(1));
        EXPECT_TRUE(set.photos.at(0).readable);
        EXPECT_THAT(set.photos.at(0).labels, SizeIs(1));
        return set.photos.at(0).labels.at(0).circle;
    }

    static std::string voc(const std::string& image, int width, int height, const std::string& box) {
        return fmt::format(
            "<annotation><filename>{}</filename><size><width>{}</width><height>{}</height></size>\n"
            "<object><name>fruit</name><bndbox>{}</bndbox></object></annotation>\n",
            image, width, height, box);
    }

    static std::string coco(const std::string& annotations,
                            const std::string& categories = R"({"id": 1, "name": "fruit"})") {
        return fmt::format(
            R"({{"images": [{{"id": 1, "file_name": "a.jpg"}}], "categories": [{}], "annotations": [{}]}})",
            categories, annotations);
    }

    static void add_photos(std::initializer_list<const char*> files) {
        for (const char* file : files) add_photo(file);
    }

    /// The circle (40, 40, 20), as VOC's corners and as a YOLO row without its class.
    static constexpr const char* corners = "<xmin>20</xmin><ymin>20</ymin><xmax>60</xmax><ymax>60</ymax>";
    static constexpr const char* row = " 0.4 0.5 0.4 0.5\n";
};

}  // namespace circledet
