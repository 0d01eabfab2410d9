#include <fmt/format.h>

#include "base/text.hpp"
#include "io/image.hpp"
#include "support.hpp"

namespace circledet {
namespace {

/// A set with one photo of 100 x 80 pixels.
class Reader : public InScratch {
protected:
    static void add_photo(const fs::path& file = "set/images/a.jpg") {
        write_image(file, draw_discs({100, 80}, {}));
    }

    static Dataset read(const std::string& name, const std::string& text, const ReadOptions& options = {}) {
        add_photo();
        write_file("set/" + name, text);
        Dataset set = read_dataset("set", options);
        fs::remove("set/" + name);
        return set;
    }

    static Circle only_circle(const Dataset& set) {
        EXPECT_THAT(set.photos, SizeIs(1));
        EXPECT_TRUE(set.photos.at(0).readable);
        EXPECT_THAT(set.photos.at(0).labels, SizeIs(1));
        return set.photos.at(0).labels.at(0).circle;
    }

    static std::string voc(const std::string& image, int width, int height, const std::string& corners) {
        return fmt::format(
            "<annotation><filename>{}</filename><size><width>{}</width><height>{}</height></size>\n"
            "<object><name>fruit</name><bndbox>{}</bndbox></object></annotation>\n",
            image, width, height, corners);
    }

    static std::string coco(const std::string& annotations,
                            const std::string& categories = R"({"id": 1, "name": "fruit"})") {
        return fmt::format(
            R"({{"images": [{{"id": 1, "file_name": "a.jpg"}}], "categories": [{}], "annotations": [{}]}})",
            categories, annotations);
    }

    /// The circle (40, 40, 20) in each format, with a path from Windows.
    static std::map<std::string, std::string> samples() {
        return {
            {"labels/a.xml", voc(R"(..\images\a.jpg)", 100, 80,
                                 "<ymax>60</ymax><xmin>20</xmin>\n<xmax>60.0</xmax><ymin>20</ymin>")},
            {"labels/a.txt", "0 0.4 0.5 0.4 0.5\n"},
            {"labels/a.json",
             R"({"shapes": [{"label": "fruit", "shape_type": "circle", "points": [[40, 40], [52, 56]]}], "imagePath": "..\\images\\a.jpg"})"},
            {"labels/coco.json",
             R"({"images": [{"id": 1, "file_name": "..\\images\\a.jpg"}], "categories": [{"id": 3, "name": "fruit"}],
                    "annotations": [{"image_id": 1, "category_id": 3, "segmentation": [[20, 40, 40, 20, 60, 40, 40, 60]]}]})"},
            {"labels/cvat.xml",
             R"(<annotations><image name="..\images\a.jpg"><ellipse label="fruit" cx="40" cy="40" rx="25" ry="15" rotation="30"/></image></annotations>)"},
            {"labels/via.json",
             R"({"k": {"filename": "..\\images\\a.jpg", "regions": [{"shape_attributes": {"name": "circle", "cx": 40, "cy": 40, "r": 20}}]}})"},
            {"labels/via.csv",
             "filename,region_shape_attributes\n..\\images\\a.jpg,\"{\"\"name\"\":\"\"rect\"\",\"\"x\"\":20,"
             "\"\"y\"\":20,\"\"width\"\":40,\"\"height\"\":40}\"\n"},
            {"labels/found.jsonl",
             R"({"image": "..\\images\\a.jpg", "detections": [{"x": 40, "y": 40, "radius": 20, "score": 0.5}]})"
             "\n"},
            {"labels/table.csv", "image,x,y,radius\n..\\images\\a.jpg,40,40,20\n"}};
    }
};

TEST_F(Reader, EveryFormatReadsWindowsPathsLineEndsAndByteOrderMarks) {
    for (const auto& [name, text] : samples()) {
        SCOPED_TRACE(name);
        EXPECT_THAT(only_circle(read(name, text)), near({40, 40, 20}, 1e-9));
        const std::string windows =
            fmt::format("\xEF\xBB\xBF{}\r\n\r\n", fmt::join(words_of(text, "\n"), "\r\n\r\n"));
        EXPECT_THAT(only_circle(read(name, windows)), near({40, 40, 20}, 1e-9));
    }
    EXPECT_THAT(only_circle(read("labels/a.txt", "\n0\t0,4\t0,5  0,4 0,5")), near({40, 40, 20}, 1e-9));
}

TEST_F(Reader, SurvivesMutatedFiles) {
    const char* wanted = std::getenv("CIRCLEDET_FUZZ_ROUNDS");
    const int rounds = wanted != nullptr ? std::stoi(wanted) : 40;
    const std::vector<std::string> splices{"1e308", "-1",   "nan", "null", "[]",          "{}",
                                           "\"\"",  "[[]]", "\"",  "0",    "99999999999", "..",
                                           "/",     "<a/>", "\n",  "true"};
    auto seeds = samples();
    seeds["data.yaml"] = "path: .\ntrain: images\nval: [images]\nnames:\n  0: fruit\n";
    seeds["obj.data"] = "classes = 1\ntrain = data/images\nnames = obj.data\n";
    seeds["rle.json"] = coco(
        R"({"image_id": 1, "category_id": 1, "segmentation": {"size": [80, 100], "counts": "Tb1:V200"}})");
    int sound = 0;
    int refused = 0;
    for (const auto& [name, seed] : seeds) {
        Random random({seed.size()});
        for (int round = 0; round < rounds; ++round) {
            std::string text = seed;
            for (std::size_t edits = 1 + random.index(3); edits > 0; --edits) {
                const std::size_t at = random.index(text.size());
                const std::size_t token = std::min(text.find_first_of(",]}<\" \n", at), text.size()) - at;
                text.replace(at, random.chance(0.7) ? token : random.index(6),
                             splices[random.index(splices.size())]);
            }
            // Any other exception, or a crash, fails the test.
            const std::string error = error_of([&] {
                for (const Photo& photo : read(name, text).photos) {
                    for (const Label& label : photo.labels)
                        EXPECT_TRUE(label.circle.radius > 0 && std::isfinite(label.circle.x + label.circle.y))
                            << text;
                }
            });
            ++(error.empty() ? sound : refused);
            fs::remove("set/" + name);
        }
    }
    EXPECT_GT(sound, rounds);
    EXPECT_GT(refused, rounds);
}

TEST_F(Reader, TheStatedSizeTellsWhichWayTheLabelsAreTurned) {
    write_file("set/a.jpg",
               with_orientation(encode_image(draw_discs({64, 48}, {disc(16, 12, 8)}), ".jpg"), 6));
    const auto with = [](const std::string& xml) {
        write_file("set/a.xml", xml);
        return read_dataset("set");
    };
    EXPECT_EQ(only_circle(
                  with(voc("a.jpg", 48, 64, "<xmin>28</xmin><ymin>8</ymin><xmax>44</xmax><ymax>24</ymax>"))),
              (Circle{36, 16, 8}));
    EXPECT_EQ(
        only_circle(with(voc("a.jpg", 64, 48, "<xmin>8</xmin><ymin>4</ymin><xmax>24</xmax><ymax>20</ymax>"))),
        (Circle{36, 16, 8}));
    for (const int width : {100, -64}) {
        const Dataset neither =
            with(voc("a.jpg", width, 48, "<xmin>8</xmin><ymin>4</ymin><xmax>24</xmax><ymax>20</ymax>"));
        EXPECT_THAT(kinds_of(neither.problems), ElementsAre("wrong_size"));
        EXPECT_THAT(neither.photos, IsEmpty());
    }
}

TEST_F(Reader, CocoClassesMatchByNameAcrossFiles) {
    const std::string objects =
        R"({"image_id": 1, "category_id": 1, "bbox": [9, 9, 9, 9]}, {"image_id": 1, "category_id": 7, "bbox": [30, 9, 9, 9]})";
    for (const auto& [split, first, second] :
         {std::tuple{"train", "red", "green"}, {"valid", "green", "red"}}) {
        add_photo(fs::path("set") / split / "a.jpg");
        write_file(
            fs::path("set") / split / "_annotations.coco.json",
            coco(objects,
                 fmt::format(
                     R"({{"id": 0, "name": "all"}}, {{"id": 1, "name": "{}"}}, {{"id": 7, "name": "{}"}})",
                     first, second)));
    }
    const Dataset set = read_dataset("set");
    EXPECT_THAT(set.classes, ElementsAre("red", "green"));
    EXPECT_EQ(set.photos.at(0).labels.at(0).class_id, 0);
    EXPECT_EQ(set.photos.at(1).labels.at(0).class_id, 1);
    EXPECT_EQ(set.photos.at(1).split, "val");

    // The photo of the same name in the other split does not stand in for a missing one.
    fs::rename("set/valid/a.jpg", "set/valid/b.jpg");
    EXPECT_THAT(kinds_of(read_dataset("set").problems), ElementsAre("missing_image"));
}

TEST_F(Reader, VocListsGiveTheSplitsAndNeverLetATestPhotoTrain) {
    write_disc_set("set", splits(2, 1, 1));
    write_file("set/ImageSets/Main/train.txt", "p000\np003\n");
    const Dataset set = read_dataset("set");
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("leak", "unlisted"));
    EXPECT_EQ(set.photos.back().split, "test");
}

TEST_F(Reader, CvatsCrowdMasksAreObjectsAndRealCrowdsAreNot) {
    // pycocotools' encoding of a mask that fills columns 20 to 22 and rows 4 to 13.
    const std::string mask =
        R"({"image_id": 1, "category_id": 1, "iscrowd": 1, "segmentation": {"size": [80, 100], "counts": "Tb1:V2000\\P6"}})";
    const Label label = read("c.json", coco(mask)).photos.at(0).labels.at(0);
    EXPECT_EQ(label.box, (Box{20, 4, 23, 14}));
    EXPECT_FALSE(label.crowd);
    EXPECT_TRUE(read("c.json", coco(mask + R"(, {"image_id": 1, "category_id": 1, "bbox": [9, 9, 9, 9]})"))
                    .photos.at(0)
                    .labels.at(0)
                    .crowd);
}

TEST_F(Reader, AYoloRowThatRoundsPastTheEdgeIsReadAndAnEmptyBoxIsReported) {
    const Dataset set = read("labels/a.txt",
                             "0 0.976042 0.705556 0.047917 0.096296\n0 0.5 0.5 0 0\n0 50 40 10 10\n0 0.5 0.5 "
                             "nan 0.1\n0 0.5 0.5 -0.1 0.1");
    EXPECT_THAT(only_circle(set), near({99.06, 56.44, 3.85}, 0.01));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("bad_shape", "bad_shape", "empty_shape", "empty_shape"));
}

TEST_F(Reader, YoloFindsItsFoldersDespiteAnotherMachinesPathsAndRunsNothing) {
    add_photo("set/train/images/a.jpg");
    add_photo("set/train/images/empty.jpg");
    add_photo("set/val/images/b.jpg");
    write_file("set/train/labels/a.txt", "1 0.4 0.5 0.4 0.5");
    write_file("set/val/labels/b.txt", "0 0.2 0.25 0.6 0.25 0.6 0.75");
    write_file(
        "set/data.yaml",
        "path: D:\\work\\set\ntrain: D:\\work\\set\\train\\images\nval: ../valid/images\ntest: test/images\n"
        "names: [green, red]\ndownload: touch ran\n");
    for (const char* given : {"set", "set/data.yaml"}) {
        const Dataset set = read_dataset(given);
        EXPECT_THAT(set.classes, ElementsAre("green", "red"));
        ASSERT_THAT(set.photos, SizeIs(3));
        EXPECT_THAT(set.photos[1].labels, IsEmpty());
        EXPECT_EQ(set.photos[2].split, "val");
        EXPECT_THAT(set.photos[2].labels.at(0).circle, near({40, 40, 20}, 1e-9));
        EXPECT_THAT(kinds_of(set.problems), ElementsAre("missing_split"));
    }
    EXPECT_FALSE(fs::exists("ran") || fs::exists("set/ran"));
}

TEST_F(Reader, ALabelMeRectangleMayBeDraggedInAnyDirection) {
    for (const char* points :
         {"[[60,20],[20,60]]", "[[20,60],[60,20]]", "[[20,20],[60,60]]", "[[60,60],[20,20]]"}) {
        EXPECT_EQ(only_circle(read(
                      "images/a.json",
                      fmt::format(R"({{"shapes": [{{"shape_type": "rectangle", "points": {}}}]}})", points))),
                  (Circle{40, 40, 20}));
    }
}

TEST_F(Reader, ASpreadsheetsCsvReadsLikeTheCleanOne) {
    for (const char* text : {"Image;X;Y;Radius;Class\na.jpg;40,5;40;20;ripe\n",
                             "Row 3, May\n\nIMAGE,x,y,Radius (px),class,\n,,,,\n a.jpg , 40.5 ,40,20,ripe,\n",
                             "sep=;\nclass;diameter;y;x;file name\nripe;40;40;40.5;a.jpg",
                             "image\tx\ty\tradius\tclass\ra.jpg\t40.5\t40\t20\t\"ripe\"\r",
                             "image,x,y,radius,class\na.jpg,\"40,5\",40,20,ripe\n"}) {
        const Dataset set = read("t.csv", text);
        EXPECT_EQ(only_circle(set), (Circle{40.5, 40, 20})) << text;
        EXPECT_THAT(set.classes, ElementsAre("ripe"));
    }
}

TEST_F(Reader, ARowOfTotalsAndAForgottenClassAreReported) {
    const Dataset set =
        read("t.csv", "image,x,y,radius,class\na.jpg,20,20,9,ripe\na.jpg,60,20,9,\nTotal,80,40,18,\n");
    EXPECT_THAT(set.photos, SizeIs(1));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("bad_shape", "no_class"));
}

TEST_F(Reader, RefusesWithTheCause) {
    const std::vector<std::array<std::string, 3>> cases{
        {"t.csv", "image,x,y,radius\na.jpg,40,5,40,20\n", "line 2 has more cells"},
        {"t.csv", "image,x,y,radius\na.jpg,\"1,040\",40.5,20\n", "thousands"},
        {"t.csv", "image,x,y,radius\n\"a.jpg,40,40,20\n", "never closed"},
        {"t.csv", "image,x,y,radius,class\na.jpg,40,40,20,gr\xFCn\n", "UTF-8"},
        {"c.json", "{\"annotations\": " + std::string(100000, '['), "nested deeper than the limit of 64"},
        {"data.yaml", "train: a\nnames: " + std::string(100000, '['), "data.yaml"},
        {"a.xml", "<annotation>\n<object>", "a.xml: not valid XML"},
        {"v.xml", "<annotations><track/></annotations>", "CVAT for images"},
        {"export.zip", "PK", "unpack"},
        {"notes.txt", "nothing", "no labels were found"}};
    for (const auto& [name, text, cause] : cases) {
        EXPECT_THAT(error_of([&] { read(name, text); }), HasSubstr(cause));
        fs::remove("set/" + name);
    }
}

TEST_F(Reader, ADamagedLabelFileDoesNotTurnItsPhotoIntoBackground) {
    add_photo("set/images/b.jpg");
    write_file("set/images/b.xml", "");
    EXPECT_THAT(error_of([] { read("images/a.xml", samples()["labels/a.xml"]); }), HasSubstr("b.xml"));
}

TEST_F(Reader, ImagesNamesTheFolderForAnExportWithoutPhotos) {
    write_file("export/via.json", samples()["labels/via.json"]);
    add_photo("camera/may/A.JPG");
    EXPECT_THAT(kinds_of(read_dataset("export").problems), ElementsAre("missing_image"));
    EXPECT_EQ(only_circle(read_dataset("export", {.images = "camera"})), (Circle{40, 40, 20}));
}

TEST_F(Reader, ClassesFoldComeFromAnAttributeAndMergeByName) {
    const std::string text =
        "image,x,y,radius,class,Ripeness\na.jpg,20,20,9,plum,green\na.jpg,60,20,9,beef,red\na.jpg,60,60,9,"
        "beef,\n";
    EXPECT_THAT(read("t.csv", text, {.single_class = "tomato"}).classes, ElementsAre("tomato"));
    const Dataset by_ripeness = read("t.csv", text, {.class_from = "Ripeness"});
    EXPECT_THAT(by_ripeness.classes, ElementsAre("green", "red"));
    EXPECT_THAT(kinds_of(by_ripeness.problems), ElementsAre("missing_attribute"));

    const Dataset merged = merge({by_ripeness, read("t.csv", "image,x,y,radius,class\na.jpg,20,20,9,red\n")});
    EXPECT_THAT(merged.classes, ElementsAre("green", "red"));
    EXPECT_EQ(merged.photos.at(1).labels.at(0).class_id, 1);
    EXPECT_THAT(error_of([&] { read("t.csv", text, {.class_from = "colour"}); }), HasSubstr("ripeness"));
}

}  // namespace
}  // namespace circledet
