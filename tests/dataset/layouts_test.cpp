// Which files belong to a set, which photo each label file means, and which split it is in.

#include "dataset/survey.hpp"
#include "label_files.hpp"

namespace circledet {
namespace {

using ::testing::Contains;
using ::testing::UnorderedElementsAre;

class Layout : public Reader {
protected:
    /// ROOT/images/NAME.jpg, with one object of the class `number`.
    static void add_yolo(const std::string& root, const std::string& name, int number = 0) {
        add_photo(fmt::format("{}/images/{}.jpg", root, name));
        write_file(fmt::format("{}/labels/{}.txt", root, name), std::to_string(number) + row);
    }

    static Dataset described(const std::string& yaml, const std::string& folder = "set") {
        write_file(folder + "/data.yaml", yaml);
        return read_dataset(folder + "/data.yaml");
    }

    static Dataset table_of(std::initializer_list<const char*> images) {
        write_file("set/t.csv",
                   fmt::format("image,x,y,radius\n{},40,40,20\n", fmt::join(images, ",40,40,20\n")));
        return read_dataset("set");
    }
};

TEST_F(Layout, ANamesakeStandsInOnlyForAStalePath) {
    add_photos({"set/may/rgb/2.jpg", "set/june/rgb/1.jpg", "set/june/rgb/3.jpg"});
    EXPECT_THAT(contents(table_of({R"(C:\camera\1.jpg)"})), ElementsAre("set/june/rgb/1.jpg object"));
    // Its folder is there; another row names the namesake's folder; another row names the namesake.
    EXPECT_THAT(contents(table_of({"may/rgb/1.jpg"})), IsEmpty());
    EXPECT_THAT(contents(table_of({"april/rgb/1.jpg", "june/rgb/3.jpg"})),
                ElementsAre("set/june/rgb/3.jpg object"));
    const Dataset set = table_of({"1.jpg", "june/rgb/1.jpg"});
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("missing_image"));
    EXPECT_TRUE(set.photos.at(1).readable);
}

TEST_F(Layout, ALabelFileWhosePhotoIsGoneTakesNoOtherFoldersPhoto) {
    add_photos({"set/may/2.jpg", "set/june/1.jpg"});
    for (const char* name : {"1", "2"})
        write_file(fmt::format("set/may/{}.xml", name), voc("", 100, 80, corners));
    const Dataset set = read_dataset("set");
    EXPECT_THAT(contents(set), ElementsAre("set/may/2.jpg fruit"));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("missing_image"));
}

TEST_F(Layout, ACopyOfALabelFileDoesNotOutrankIt) {
    write_file("set/images/a copy.xml",
               voc("a.jpg", 100, 80, "<xmin>5</xmin><ymin>5</ymin><xmax>9</xmax><ymax>9</ymax>"));
    const Dataset set = read("images/a.xml", voc("a.jpg", 100, 80, corners));
    EXPECT_EQ(only_circle(set), (Circle{40, 40, 20}));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("repeated_image"));
}

TEST_F(Layout, EachOfManyNamesakesGoesToTheLabelsNearestToIt) {
    for (int i = 0; i < 80; ++i) {
        add_photo(fmt::format("set/plant{}/images/rgb.{}", i, i % 2 == 0 ? "jpg" : "png"));
        write_file(fmt::format("set/plant{}/ann/rgb.csv", i),
                   fmt::format("x,y,r,class\n40,40,20,plant{}\n", i));
    }
    const Dataset set = read_dataset("set");
    ASSERT_THAT(set.photos, SizeIs(80));
    for (const Photo& photo : set.photos)
        EXPECT_EQ(photo.file.parent_path().parent_path().filename(),
                  set.classes.at(photo.labels.at(0).class_id));
}

TEST_F(Layout, NamesMatchHoweverUnicodeComposesThem) {
    add_photo("set/gru\u0308n.jpg");
    EXPECT_THAT(contents(table_of({"GR\u00dcN.jpg"})), SizeIs(1));
}

TEST_F(Layout, ATableForEachPhotoTakesItsSplitsFromLists) {
    add_photos({"set/images/6.1.png", "set/images/6.2.png", "set/images/6.3.png"});
    write_file("set/annotations/6.1.csv", "#item,c-x,c-y,radius,label\n0,40,40,20,1\n");
    write_file("set/annotations/6.2.csv", "#item,c-x,c-y,radius,label\n");
    EXPECT_THAT(contents(read_dataset("set")),
                ElementsAre("set/images/6.1.png 1", "set/images/6.2.png", "set/images/6.3.png"));
    write_file("set/sets/train_val.txt", "6.1\n6.2\n");
    write_file("set/sets/val.txt", "6.2\n");
    write_file("set/sets/test.txt", "6.3\n");
    const Dataset set = read_dataset("set");
    EXPECT_THAT(contents(set), ElementsAre("set/images/6.1.png train 1", "set/images/6.2.png val",
                                           "set/images/6.3.png test"));
    EXPECT_THAT(set.problems, IsEmpty());
}

TEST_F(Layout, ListsGiveSplitsUnderLongerNamesUnlessTheyAreForClassification) {
    for (const char* name : {"a", "b"}) {
        add_photo(fmt::format("set/JPEGImages/{}.jpg", name));
        write_file(fmt::format("set/Annotations/{}.xml", name), voc("", 100, 80, corners));
    }
    write_file("set/ImageSets/Main/train_set.txt", "JPEGImages/a.jpg\n");
    write_file("set/ImageSets/Main/testlist.txt", "b\n");
    write_file("set/ImageSets/Main/fruit_val.txt", "a  1\nb -1\n");
    write_file("set/ImageSets/Main/holdout.txt", "b\n");
    const Dataset set = read_dataset("set");
    EXPECT_THAT(contents(set),
                ElementsAre("set/JPEGImages/a.jpg train fruit", "set/JPEGImages/b.jpg test fruit"));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("unread_file"));
}

TEST_F(Layout, APhotosOwnNameGivesNoSplit) {
    add_yolo("set", "soil_test_1");
    EXPECT_THAT(contents(read_dataset("set")), ElementsAre("set/images/soil_test_1.jpg 0"));
}

TEST_F(Layout, EachYoloFolderFollowsItsOwnClassList) {
    add_yolo("set/may", "a", 0);
    add_yolo("set/june", "b", 1);
    write_file("set/may/classes.txt", "ripe\ngreen\n");
    write_file("set/june/labels/classes.txt", "green\nripe\n");
    const Dataset set = read_dataset("set");
    EXPECT_THAT(set.classes, ElementsAre("ripe"));
    EXPECT_THAT(set.class_numbers, IsEmpty());

    add_yolo("set/july", "c");
    EXPECT_THAT(error_of([] { read_dataset("set"); }), HasSubstr("which differ"));
    write_file("set/data.yaml", "train: [may, june, july]\nnames: [ripe, green]\n");
    EXPECT_THAT(kinds_of(read_dataset("set").problems), ElementsAre("unread_file"));
}

TEST_F(Layout, ADescriptionsStatedPathsComeBeforeTheFoldersBesideIt) {
    add_yolo("set", "train/own");
    add_yolo("new", "train/stated");
    const std::string other = fs::absolute("new");
    for (const std::string& places :
         {"path: " + other + "\ntrain: images/train", "train: " + other + "/images/train",
          std::string("path: ../new\ntrain: images/train")}) {
        const Dataset set = described(places + "\nnc: 1\n");
        EXPECT_THAT(contents(set), ElementsAre("new/images/train/stated.jpg train 0")) << places;
        EXPECT_THAT(kinds_of(set.problems), ElementsAre("doubtful_split"));
        EXPECT_THAT(contents(read_dataset("set")), ElementsAre("new/images/train/stated.jpg train 0"));
    }
    const Dataset both = described("train: [images/train, ../new/images/train]\nnc: 1\n");
    EXPECT_THAT(contents(both), SizeIs(2));
    EXPECT_THAT(both.problems, IsEmpty());
    EXPECT_THAT(kinds_of(described("train: [images/train, ../gone/images/train]\nnc: 1\n").problems),
                ElementsAre("missing_split"));
}

TEST_F(Layout, ADescriptionAmongSeveralSetsReadsOnlyItsOwn) {
    add_yolo("sets/a", "train/1");
    add_yolo("sets/b", "test/2");
    EXPECT_THAT(contents(described("path: a\ntrain: images/train\nnc: 1\n", "sets")),
                ElementsAre("sets/a/images/train/1.jpg train 0"));
}

TEST_F(Layout, APhotoThatIsHeldOutAnywhereNeverTrains) {
    add_yolo("set", "may/a");
    add_yolo("set", "june/b");
    const auto expected = UnorderedElementsAre("set/images/may/a.jpg train 0", "set/images/june/b.jpg val 0");
    EXPECT_THAT(contents(described("train: images/may\nval: images/june\ntest: images/june\nnc: 1\n")),
                expected);
    const Dataset nested = described("train: images\nval: images/june\nnc: 1\n");
    EXPECT_THAT(contents(nested), expected);
    EXPECT_THAT(kinds_of(nested.problems), ElementsAre("leak"));
}

// Release 0.1.0 wrote one folder for train and val if a set lacked either.
TEST_F(Layout, AFolderThatTrainSharesGivesNoSplitButByItsName) {
    for (const std::string folder : {"all", "train", "test"}) {
        add_yolo(folder + "s", folder + "/a");
        const Dataset set =
            described(fmt::format("train: images/{0}\nval: images/{0}\nnames:\n  0: \"fruit\"\n", folder),
                      folder + "s");
        EXPECT_EQ(set.photos.at(0).split, folder == "all" ? "" : folder);
    }
}

TEST_F(Layout, AnEmptyDescriptionIsReported) {
    add_yolo("set", "a");
    write_file("set/data.yaml", "");
    EXPECT_THAT(kinds_of(read_dataset("set").problems), ElementsAre("unread_file"));
}

TEST_F(Layout, ListedPhotosKeepTheirSplitsWhenTheyAreElsewhere) {
    add_photos({"camera/a.png", "camera/b.png"});
    write_file("set/obj_data/a.txt", std::string("0") + row);
    write_file("set/obj.data",
               "classes = 1\ntrain = data/first.txt\nvalid = data/second.txt\nnames = data/obj.names\n");
    write_file("set/obj.names", "fruit\n");
    write_file("set/first.txt", "data/obj_data/b.png\n");
    write_file("set/second.txt", "/home/kim/obj_data/a.png\n");
    EXPECT_THAT(contents(read_dataset("set", {.images = "camera"})),
                UnorderedElementsAre("camera/a.png val fruit", "camera/b.png train"));
}

TEST_F(Layout, AFolderNamedForLabelsIsAWholeSetIfItHasPhotos) {
    add_yolo("sets/labels", "a");
    add_yolo("sets/autumn", "b");
    EXPECT_THAT(contents(read_dataset("sets/labels")), ElementsAre("sets/labels/images/a.jpg 0"));
    EXPECT_THAT(contents(read_dataset("sets/autumn/labels")), ElementsAre("sets/autumn/images/b.jpg 0"));
}

TEST_F(Layout, StrayFilesDoNotStopTheSet) {
    write_file("set/distortion.txt", "0 0.1 0 0 0\n");
    write_file("set/more/boxes.xml", "<boxes/>");
    fs::create_symlink("loop", "set/loop");
    const Dataset set = read("a.xml", voc("a.jpg", 100, 80, corners));
    EXPECT_EQ(only_circle(set), (Circle{40, 40, 20}));
    EXPECT_THAT(kinds_of(set.problems), ElementsAre("unread_file", "unread_file"));
}

TEST_F(Layout, ADetectorsResultsAreLabelsOnlyIfTheirFileIsNamed) {
    write_image("set/a.png", draw_discs({128, 96}, {disc(40, 40, 15, blue)}));
    ASSERT_EQ(shell("circledet-detect --model $DISCS set --out set/results > set/found.jsonl").status, 0);
    EXPECT_THAT(error_of([] { read_dataset("set"); }), HasSubstr("only if their own file is named"));
    EXPECT_FALSE(holds_labels("set"));
    EXPECT_TRUE(holds_labels("set/found.jsonl"));
    EXPECT_THAT(contents(read_dataset("set/results/fruit.csv")), ElementsAre("set/a.png blue"));
    const Dataset set = table_of({"a.png"});
    EXPECT_THAT(contents(set), ElementsAre("set/a.png object"));
    EXPECT_THAT(kinds_of(set.problems), Contains("unread_file"));
}

}  // namespace
}  // namespace circledet
