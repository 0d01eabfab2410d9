#include <fmt/format.h>

#include "base/text.hpp"
#include "label_files.hpp"

namespace circledet {
namespace {

/// The circle (40, 40, 20) in each format, with a path from Windows.
std::map<std::string, std::string> samples() {
    return {
        {"labels/a.xml",
         R"(<annotation><filename>..\images\a.jpg</filename><size><width>100</width><height>80</height></size>
                <object><name>fruit</name><bndbox><ymax>60</ymax><xmin>20</xmin>
                <xmax>60.0</xmax><ymin>20</ymin></bndbox></object></annotation>)"},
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
        {"labels/a.csv", "#item,c-x,c-y,radius,label\n0,40,40,20,1\n"},
        {"labels/studio.json",
         R"([{"data": {"image": "/data/upload/3/0f1e2d3c-a.jpg"}, "annotations": [{"result": [{"id": "k", "original_width": 100,
                    "original_height": 80, "value": {"x": 40, "y": 50, "radiusX": 20, "radiusY": 25, "rotation": 30, "ellipselabels": ["fruit"]}}]}]}])"},
        {"labels/table.csv", "image,x,y,radius\n..\\images\\a.jpg,40,40,20\n"}};
}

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
    const int rounds = fuzz_rounds();
    const std::vector<std::string> splices{"1e308", "-1",   "nan", "null", "[]",          "{}",
                                           "\"\"",  "[[]]", "\"",  "0",    "99999999999", "..",
                                           "/",     "<a/>", "\n",  "true"};
    auto seeds = samples();
    seeds["data.yaml"] = "path: .\ntrain: images\nval: [images]\nnames:\n  0: fruit\n";
    seeds["obj.data"] = "classes = 1\ntrain = data/images\nnames = obj.data\n";
    seeds["images/a.txt"] = "0 0.4 0.2 0.6 0.5 0.4 0.8 0.2 0.5 0.9 3\n0,0.4,0.5,0.4,0.5,0.3,0.3,2\n";
    seeds["min.json"] =
        R"([{"photo": "s3://b/a.jpg?k=%41", "tag": [{"x": 9, "y": 9, "width": 9, "height": 9, "rotation": 9,
        "original_width": 100, "original_height": 80}, {"points": [[1, 2], [30, 4], [5, 60]], "polygonlabels": ["a"]}]}])";
    seeds["images/a.json"] =
        R"({"imageData": "/9j/4AAQ", "imageWidth": 100, "shapes": [{"shape_type": "rotation", "group_id": 1,
        "points": [[40, 10], [60, 30], [40, 50], [20, 30]]}, {"group_id": 1, "points": [[1, 2], [30, 4], [5, 60]]}]})";
    seeds["corners.json"] =
        coco(R"({"image_id": 1.0, "category_id": 1, "bbox": [20, 20, 60, 60], "area": 1600})");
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

TEST_F(Reader, ATablesSizeIsItsSurestColumnInPixels) {
    for (const char* text :
         {"image,x,y,diameter,R,G,B\na.jpg,40,40,40,190,30,20\n",
          "image,x,y,Radius (mm),Radius (px)\na.jpg,40,40,31,20\n",
          "picture,x,y,cx,cy,radius_px\na.jpg,20,20,40,40,20\n", "image;x;y;r\na.jpg;40,000;40,000;20,000\n"})
        EXPECT_EQ(only_circle(read("t.csv", text)), (Circle{40, 40, 20})) << text;
    write_image("set/wide.png", draw_discs({1300, 80}, {}));
    EXPECT_EQ(only_circle(read("t.csv", "image;x;y;r\nwide.png;1\u202f210,5;\uff14\uff10;20\n")),
              (Circle{1210.5, 40, 20}));
    EXPECT_EQ(only_circle(read("t.csv", "image,x,y,r\na.jpg,12.345,40,20\n")), (Circle{12.345, 40, 20}));
}

TEST_F(Reader, CocoIdsMayBeFloatsAndItsOtherFilesAreNotRead) {
    write_file("set/captions.json", coco(R"({"image_id": 1, "caption": "a plant"})"));
    write_file("set/image_info.json", R"({"images": [{"id": 1, "file_name": "a.jpg"}]})");
    const Dataset set =
        read("instances.json", coco(R"({"image_id": 1.0, "category_id": "1", "bbox": [20, 20, 40, 40]})",
                                    R"({"id": 1.0, "name": "fruit"})"));
    EXPECT_EQ(only_circle(set), (Circle{40, 40, 20}));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("unread_file", "unread_file"));
    EXPECT_EQ(set.class_numbers.at(1), "fruit");
}

TEST_F(Reader, AFormatIsToldByItsStructureHoweverLateThatShows) {
    write_file("set/notes.json", R"({"categories": [{"id": 0, "name": "images"}], "info": {"shapes": 1}})");
    EXPECT_EQ(read("labels/a.txt", std::string("0") + row).format, "yolo");
    const std::string text = coco(R"({"image_id": 1, "category_id": 1, "bbox": [20, 20, 40, 40]})");
    EXPECT_EQ(
        only_circle(read("c.json", R"({"info": ")" + std::string(70'000, 'x') + "\", " + text.substr(1))),
        (Circle{40, 40, 20}));
}

TEST_F(Reader, ViasClassIsTheAttributeThatWasFilledIn) {
    const auto with = [](const std::string& attributes) {
        return read("via.json", R"({"k": {"filename": "a.jpg", "regions": [{"shape_attributes":
            {"name": "circle", "cx": 40, "cy": 40, "r": 20}, "region_attributes": )" +
                                    attributes + "}]}}");
    };
    EXPECT_THAT(with(R"({"name": "not_defined", "type": "ripe"})").classes, ElementsAre("ripe"));
    EXPECT_THAT(with(R"({"name": "", "type": "unknown", "stage": "green"})").classes, ElementsAre("green"));
    EXPECT_THAT(kinds_of(with(R"({"cultivar": "plum", "stage": "green"})").problems),
                ElementsAre("no_class"));
}

TEST_F(Reader, SpellingsOfOneClassMergeUnderTheCommonest) {
    const Dataset set = read("t.csv",
                             "image,x,y,radius,class\na.jpg,9,9,5,Gr\u00fcn\na.jpg,29,9,5,gr\u00fcn\n"
                             "a.jpg,49,9,5,gru\u0308n\na.jpg,69,9,5,gr\u00fcn\na.jpg,89,9,5,grun\n");
    EXPECT_THAT(set.classes, ElementsAre("gr\u00fcn", "grun"));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("merged_class", "merged_class"));
    EXPECT_THAT(read("t.csv", "image,x,y,r,class\na.jpg,9,9,5,1.0\na.jpg,29,9,5,1\n").classes,
                ElementsAre("1"));
    EXPECT_THAT(merge({set, read("t.csv", "image,x,y,radius,class\na.jpg,9,9,5,GRUN\n")}).classes, SizeIs(2));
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
        {"t.csv", "image,x,y,radius\na.jpg,\"1,040\",40,20\n", "thousands"},
        {"t.csv", "image;x;y;radius\na.jpg;1.040;40;20\n", "thousands"},
        {"t.csv", "image,x,y,diameter (mm)\na.jpg,40,40,62\n", "must be in pixels"},
        {"t.csv", "image,x,y,r,g,b\na.jpg,40,40,200,30,20\n", "is a colour"},
        {"t.csv", "image,x,y,radius,X\na.jpg,40,40,20,7\n", "two columns are called x"},
        {"t.csv", "image,x,y,radius,split\na.jpg,40,40,20,holdout\n", "\"holdout\" is none of"},
        {"t.csv", "image,x,y,radius,split\na.jpg,40,40,20,train\na.jpg,9,9,5,test\n",
         "line 3: a.jpg is in test"},
        {"c.json", coco("", R"({"id": 1, "name": "a"}, {"id": 1.0, "name": "b"})"), "two categories"},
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
