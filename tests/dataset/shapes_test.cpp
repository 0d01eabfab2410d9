// What becomes of the shapes and marks in a label file.

#include <absl/strings/escaping.h>

#include "label_files.hpp"

namespace circledet {
namespace {

class Shapes : public Reader {
protected:
    static Dataset labelme(const std::string& shapes) {
        return read("images/a.json", R"({"shapes": [)" + shapes + "]}");
    }

    static Dataset cvat(const std::string& shapes) {
        return read("a.xml", R"(<annotations><image name="a.jpg">)" + shapes + "</image></annotations>");
    }

    static Dataset annotation(const std::string& members) {
        return read("c.json", coco(R"({"image_id": 1, "category_id": 1, )" + members + "}"));
    }

    /// Label Studio's export of one task.
    static Dataset studio(const std::string& annotations, const std::string& image = "/data/upload/1/a.jpg") {
        return read("export.json",
                    fmt::format(R"([{{"annotations": [{}], "data": {{"img": "{}"}}}}])", annotations, image));
    }

    /// A result of the region `id`, drawn on a copy of the photo that is twice as large.
    static std::string result(const std::string& id, const std::string& value) {
        return fmt::format(
            R"({{"id": "{}", "from_name": "stage", "original_width": 200, "original_height": 160, "value": {{{}}}}})",
            id, value);
    }

    static constexpr const char* square = R"("x": 20, "y": 25, "width": 40, "height": 50)";
};

// A square of side 25 around (40, 40), whose sides run along (3, 4) and (-4, 3). Its upright bounds are 35
// wide.
TEST_F(Shapes, ATurnedBoxKeepsItsSizeInEveryFormat) {
    const std::string points = R"("points": [[42.5, 22.5], [57.5, 42.5], [37.5, 57.5], [22.5, 37.5]])";
    for (const Dataset& set :
         {labelme(R"({"shape_type": "rotation", )" + points + "}"),
          labelme(R"({"shape_type": "oriented_rectangle", )" + points + "}"),
          read("labels/a.txt", "0 0.425 0.28125 0.575 0.53125 0.375 0.71875 0.225 0.46875"),
          read("labels/a.txt", "0 0.425 0.28125 0.575 0.53125 0.375 0.71875 0.225 0.46875 0.87"),
          cvat(R"(<box xtl="27.5" ytl="27.5" xbr="52.5" ybr="52.5" rotation="53.13"/>)"),
          read("a.xml",
               "<annotation><object><robndbox><cx>40</cx><cy>40</cy><w>25</w><h>25</h><angle>0.93</angle></"
               "robndbox></object></annotation>"),
          studio(R"({"result": [)" +
                 result("r", R"("x": 42.5, "y": 28.125, "width": 25, "height": 31.25, "rotation": 53.1301)") +
                 "]}")}) {
        EXPECT_THAT(only_circle(set), near({40, 40, 12.5}, 0.01)) << set.format;
        EXPECT_THAT(set.problems, IsEmpty());
    }
    EXPECT_EQ(only_circle(labelme(R"({"shape_type": "polygon", )" + points + "}")), (Circle{40, 40, 17.5}));
    // Four corners that are no rectangle are an outline.
    EXPECT_THAT(only_circle(read("labels/a.txt", "0 0.3 0.25 0.6 0.4 0.5 0.75 0.2 0.7")),
                near({40, 40, 20}, 1e-9));
}

TEST_F(Shapes, PartsOfOneClassAndGroupAreOneObject) {
    const Dataset parts = labelme(R"(
        {"label": "a", "group_id": 0, "points": [[38, 20], [20, 40], [38, 60]]},
        {"label": "b", "group_id": 0, "points": [[70, 10], [90, 10], [90, 30]]},
        {"label": "a", "group_id": 0, "points": [[42, 20], [60, 40], [42, 60]]},
        {"label": "a", "group_id": null, "points": [[70, 50], [90, 50], [90, 70]]})");
    EXPECT_THAT(contents(parts), ElementsAre("set/images/a.jpg a b a"));
    EXPECT_EQ(parts.photos[0].labels[0].circle, (Circle{40, 40, 20}));
    const auto halves = [](int group) {
        return cvat(fmt::format(
            R"(<polygon group_id="{0}" points="38,20;20,40;38,60"/><polygon group_id="{0}" points="42,20;60,40;42,60"/>)",
            group));
    };
    EXPECT_EQ(only_circle(halves(4)), (Circle{40, 40, 20}));
    EXPECT_THAT(halves(0).photos.at(0).labels, SizeIs(2));
}

TEST_F(Shapes, IgnoreMarksAreHonoured) {
    const Dataset marked = labelme(R"(
        {"label": "__ignore__", "points": [[70, 10], [90, 10], [90, 30]]},
        {"label": "_background_", "points": [[30, 30], [35, 30], [35, 35]]},
        {"label": "fruit", "difficult": true, "points": [[20, 20], [60, 20], [60, 60]]})");
    EXPECT_THAT(marked.classes, ElementsAre("fruit"));
    const std::vector<Label>& labels = marked.photos.at(0).labels;
    ASSERT_THAT(labels, SizeIs(2));
    EXPECT_TRUE(labels[0].crowd && labels[0].any_class && labels[1].difficult && !labels[1].crowd);

    const Dataset set =
        read("c.json", coco(R"({"image_id": 1, "category_id": 1, "bbox": [9, 9, 9, 9], "ignore": 1},
        {"image_id": 1, "category_id": 1, "bbox": [29, 9, 9, 9], "iscrowd": 1.0},
        {"image_id": 1, "category_id": 1, "bbox": [49, 9, 9, 9], "ignore": 0, "attributes": {"Difficult": true}})"));
    const std::vector<Label>& objects = set.photos.at(0).labels;
    EXPECT_TRUE(objects.at(0).crowd && objects.at(1).crowd && !objects.at(2).crowd &&
                objects.at(2).difficult);
}

TEST_F(Shapes, WhatFollowsAYoloBoxIsNoPolygon) {
    write_file("set/classes.txt", "fruit\n");
    for (const char* text :
         {"0 0.4 0.5 0.4 0.5 0.91", "0 0.4 0.5 0.4 0.5 0.91 1", "0 0.4 0.5 0.4 0.5 17 0.91",
          "0 0.4 0.5 0.4 0.5 0.41 0.3 2", "0 0.4 0.5 0.4 0.5 0.41 0.3 2 0 0 0",
          "0 0.2 0.5 0.4 0.25 0.6 0.5 0.5 0.7 0.4 0.75 0.91 1", "0,0.4,0.5,0.4,0.5", "0, 0.4, 0.5, 0.4, 0.5",
          "fruit 0.4 0.5 0.4 0.5"}) {
        write_file("set/data.yaml", "train: images\nnc: 1\n");
        const Dataset set = read("images/a.txt", text);
        EXPECT_THAT(only_circle(set), near({40, 40, 20}, 1e-9)) << text;
        EXPECT_THAT(set.problems, IsEmpty()) << text;
    }
    EXPECT_THAT(kinds_of(read("images/a.txt", "0 0.4 0.5 0.4 0.5 0.91 0.3").problems),
                ElementsAre("doubtful_shape"));
}

TEST_F(Shapes, CocoBoxesAreCornersIfTheRestOfTheAnnotationSaysSo) {
    for (const char* evidence :
         {R"("area": 1600)", R"("area": 1257)", R"("segmentation": [[20, 40, 40, 20, 60, 40, 40, 60]])"}) {
        const Dataset set = annotation(std::string(R"("bbox": [20, 20, 60, 60], )") + evidence);
        EXPECT_EQ(only_circle(set), (Circle{40, 40, 20})) << evidence;
        EXPECT_THAT(kinds_of(set.problems), ElementsAre("doubtful_shape"));
    }
    EXPECT_EQ(only_circle(annotation(R"("bbox": [20, 20, 60, 60], "bbox_mode": 0)")), (Circle{40, 40, 20}));
    const Dataset plain =
        annotation(R"("bbox": [10, 10, 60, 60], "area": 3600, "segmentation": [[[10, 10], null]])");
    EXPECT_EQ(only_circle(plain), (Circle{40, 40, 30}));
    EXPECT_THAT(plain.problems, IsEmpty());
}

TEST_F(Shapes, OneThatMayBeInOtherTermsIsReported) {
    for (const Dataset& set :
         {annotation(R"("segmentation": [[40, 40, 54, 54]])"),
          read("t.csv", "image,x,y,r\na.jpg,0.4,0.5,20\n"), annotation(R"("bbox": [60, 40, 90, 70])"),
          annotation(R"("bbox": [40, 40, 40, 40], "segmentation": [[20, 40, 40, 20, 60, 40, 40, 60]])"),
          read("a.xml",
               voc("a.jpg", 100, 80, "<xmin>50</xmin><ymin>50</ymin><xmax>20</xmax><ymax>20</ymax>"))})
        EXPECT_THAT(kinds_of(set.problems), ElementsAre("doubtful_shape"));
}

TEST_F(Shapes, APhotoWhoseLabelsCannotBeReadIsNoBackground) {
    for (const Dataset& set :
         {read("t.csv", "image,x,y,radius\na.jpg,0.4,0.5,0.2\n"),
          annotation(R"("bbox": [0.2, 0.25, 0.4, 0.5])"), read("labels/a.txt", "0 40 40 40 40")}) {
        EXPECT_THAT(kinds_of(set.problems), ElementsAre("bad_shape", "unread_labels"));
        EXPECT_THAT(set.photos, IsEmpty());
    }
    add_photo("set/images/b.jpg");
    write_file("set/images/b.txt", "a ripe one, left of the stem");
    EXPECT_THAT(contents(read("images/a.txt", std::string("0") + row)), ElementsAre("set/images/a.jpg 0"));
}

TEST_F(Shapes, LabelStudioJoinsTheResultsOfARegion) {
    const Dataset set =
        studio(fmt::format(R"({{"result": [{}, {}, {}, {}, {{"type": "relation"}}]}})", result("r", square),
                           result("r", std::string(square) + R"(, "labels": ["fruit"])"),
                           result("r", R"("choices": ["ripe"])"), result("whole", R"("text": ["dusk"])")));
    EXPECT_THAT(only_circle(set), near({40, 40, 20}, 1e-9));
    EXPECT_THAT(set.classes, ElementsAre("fruit"));
    EXPECT_EQ(set.photos[0].labels[0].attributes.at("stage"), "ripe");
    EXPECT_EQ(set.photos[0].attributes.at("stage"), "dusk");
}

TEST_F(Shapes, LabelStudioCountsOneAnnotationAndNoSkippedTask) {
    const auto by = [](const char* name, const char* marks) {
        return fmt::format(R"({{{} "result": [{}]}})", marks,
                           result("r", fmt::format(R"({}, "rectanglelabels": ["{}"])", square, name)));
    };
    EXPECT_THAT(studio(by("a", R"("ground_truth": true,)") + "," + by("b", "")).classes, ElementsAre("a"));
    EXPECT_THAT(studio(by("a", "") + "," + by("b", R"("was_cancelled": true,)")).classes, ElementsAre("a"));
    EXPECT_THAT(kinds_of(studio(by("a", "") + "," + by("b", "")).problems), ElementsAre("repeated_image"));
    EXPECT_THAT(studio("").photos, IsEmpty());
    EXPECT_THAT(contents(studio(R"({"result": []})")), ElementsAre("set/images/a.jpg"));
}

TEST_F(Shapes, LabelStudiosAddressesAndOtherExportsAreRead) {
    add_photo("set/row 1/b c.jpg");
    for (const char* address :
         {"/data/local-files/?d=may%2Frow%201/b%20c.jpg", "s3://bucket/row 1/b c.jpg",
          "https://example.org/b%20c.jpg?signature=1", "/data/upload/7/0a1b2c3d-b c.jpg"})
        EXPECT_THAT(contents(studio(R"({"result": []})", address)), ElementsAre("set/row 1/b c.jpg"))
            << address;
    for (const std::string& text :
         {fmt::format(R"([{{"image": "a.jpg", "label": [{{{}}}], "annotator": 1, "annotation_id": 2}}])",
                      square),
          fmt::format(R"({{"result": [{}], "task": {{"data": {{"image": "a.jpg"}}}}}})",
                      result("r", R"("points": [[20, 50], [40, 25], [60, 50], [40, 75]])"))})
        EXPECT_THAT(only_circle(read("1.json", text)), near({40, 40, 20}, 1e-9)) << text;
}

TEST_F(Shapes, ALabelMeFilesOwnPhotoStandsInAndIsRemovedWithTheLastCopy) {
    const std::string bytes = encode_image(draw_discs({100, 80}, {}), ".png");
    write_file("set/a.json",
               fmt::format(R"({{"imagePath": "a.jpg", "imageData": "{}", "imageWidth": 100, "imageHeight": 80,
        "shapes": [{{"shape_type": "circle", "points": [[40, 40], [60, 40]]}}]}})",
                           absl::Base64Escape(bytes)));
    Photo photo = read_dataset("set").photos.at(0);
    const fs::path file = photo.file;
    EXPECT_EQ(read_file(file), bytes);
    EXPECT_THAT(list_files("set"), SizeIs(1));
    photo = {};
    EXPECT_FALSE(fs::exists(file));

    write_image("set/a.jpg", draw_discs({50, 40}, {}));
    EXPECT_EQ(only_circle(read_dataset("set")), (Circle{40, 40, 20}));
    add_photo("set/a.jpg");
    EXPECT_EQ(read_dataset("set").photos.at(0).file, fs::absolute("set/a.jpg"));
}

}  // namespace
}  // namespace circledet
