#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "dataset/write_dataset.hpp"
#include "label_files.hpp"

namespace circledet {
namespace {

using Writer = InScratch;

/// Photos in each split, with names and classes that a careless writer would mangle.
Dataset awkward_set(bool past_the_frame) {
    Dataset set{.classes = {"<script>", "=1+1", "a,\"b\"", "grün: 'x' & #1", "null"}};
    Random random({2});
    for (const std::string name :
         {"<script>.png", "=1+1.png", "a,\"b\".png", "p q.é.png", "empty.png", "0.png"}) {
        const std::size_t i = set.photos.size();
        Photo photo{.file = fs::absolute("in") / name,
                    .readable = true,
                    .width = 200,
                    .height = 120,
                    .split = splits(2, 2, 2)[i]};
        write_image(photo.file, draw_discs({200, 120}, {}));
        for (int j = 0; j < 20 && name != "empty.png"; ++j) {
            const double margin = past_the_frame ? -5 : 35;
            photo.labels.push_back(disc(random.uniform(margin, 200 - margin),
                                        random.uniform(margin, 120 - margin), random.uniform(8, 30), j % 5));
            photo.labels.back().difficult = j == 3;
            photo.labels.back().attributes = {{"note", "<b>&"}};
        }
        set.photos.push_back(photo);
    }
    return set;
}

void expect_round_trip(const Dataset& set, const std::string& format, bool attributes) {
    SCOPED_TRACE(format);
    write_dataset(set, format, format);
    const Dataset back = read_dataset(format);
    EXPECT_EQ(back.format, format);
    EXPECT_THAT(back.problems, IsEmpty());
    ASSERT_EQ(back.photos.size(), set.photos.size());
    for (const Photo& photo : set.photos) {
        const auto copy = std::ranges::find(back.photos, photo.file.filename(),
                                            [](const Photo& p) { return p.file.filename(); });
        ASSERT_NE(copy, back.photos.end());
        EXPECT_EQ(copy->split, photo.split);
        ASSERT_EQ(copy->labels.size(), photo.labels.size());
        for (std::size_t i = 0; i < photo.labels.size(); ++i) {
            EXPECT_THAT(copy->labels[i].circle, near(photo.labels[i].circle, 0.01));
            EXPECT_EQ(back.classes[copy->labels[i].class_id], set.classes[photo.labels[i].class_id]);
            if (!attributes) continue;
            EXPECT_EQ(copy->labels[i].difficult, photo.labels[i].difficult);
            EXPECT_EQ(copy->labels[i].attributes.at("note"), "<b>&");
        }
    }
}

TEST_F(Writer, CirclesNamesAndSplitsSurviveEachFormatThatHasCircles) {
    const Dataset set = awkward_set(true);
    for (const std::string format : {"coco", "labelme", "cvat", "csv"})
        expect_round_trip(set, format, format != "csv");
    EXPECT_THAT(read_file("csv/labels.csv"),
                AllOf(::testing::StartsWith("image,x,y,radius,class\n"), HasSubstr(",'=1+1\n")));
}

TEST_F(Writer, CirclesInsideTheFrameSurviveTheBoxFormats) {
    const Dataset set = awkward_set(false);
    expect_round_trip(set, "voc", true);
    expect_round_trip(set, "yolo", false);
    EXPECT_THAT(write_dataset(set, "yolo", "again"), ElementsAre(HasSubstr("lost attributes")));
}

TEST_F(Writer, ASetWithoutSplitsStaysWithout) {
    Dataset set = awkward_set(false);
    for (Photo& photo : set.photos) photo.split.clear();
    for (const std::string& format : writable_formats()) expect_round_trip(set, format, false);
}

TEST_F(Writer, EveryMixOfSplitsReadsBack) {
    const std::array<std::string, 4> names{"", "train", "val", "test"};
    for (unsigned mix = 1; mix < 16; ++mix) {
        Dataset set = awkward_set(false);
        set.photos.resize(4);
        for (unsigned i = 0; i < 4; ++i) set.photos[i].split = (mix >> i & 1U) != 0 ? names.at(i) : "none";
        std::erase_if(set.photos, [](const Photo& photo) { return photo.split == "none"; });
        SCOPED_TRACE(mix);
        for (const std::string& format : writable_formats()) {
            expect_round_trip(set, format, false);
            fs::remove_all(format);
        }
    }
}

TEST_F(Writer, NoYoloSplitFallsBackOnAnother) {
    Dataset set = awkward_set(false);
    for (Photo& photo : set.photos) photo.split = photo.split == "test" ? "test" : "";
    EXPECT_THAT(write_dataset(set, "yolo", "a"), ::testing::Contains(HasSubstr("no val split")));
    EXPECT_THAT(read_file("a/data.yaml"),
                ::testing::StartsWith("train: images/all\nval: ~\ntest: images/test\n"));
    set.photos[0].split = "train";
    write_dataset(set, "yolo", "b");
    EXPECT_THAT(read_file("b/data.yaml"), ::testing::StartsWith("train: [images/train, images/all]\n"));
}

TEST_F(Writer, FoldersThatTellPhotosApartSurviveAndThoseOfTheOldLayoutDoNot) {
    Dataset set{.classes = {"top", "one", "two"}};
    for (const char* name :
         {"in/train/images/a.png", "in/train/images/plant1/a.png", "in/test/plant2/val_east/a.png"}) {
        write_image(name, draw_discs({64, 64}, {}));
        const int index = static_cast<int>(set.photos.size());
        set.photos.push_back({.file = name,
                              .readable = true,
                              .width = 64,
                              .height = 64,
                              .split = "val",
                              .labels = {disc(30, 30, 9, index)}});
    }
    for (const auto& [format, folder] : std::map<std::string, std::string>{{"coco", "val"},
                                                                           {"labelme", "val"},
                                                                           {"voc", "JPEGImages"},
                                                                           {"cvat", "images"},
                                                                           {"yolo", "images/val"},
                                                                           {"csv", "images/val"}}) {
        write_dataset(set, format, format);
        const std::string top = fs::path(format) / folder;
        EXPECT_THAT(contents(read_dataset(format)),
                    ElementsAre(top + "/a.png val top", top + "/plant1/a.png val one",
                                top + "/plant2/val_east/a.png val two"));
    }
}

TEST_F(Writer, ANameThatIsNotUtf8IsReplacedAndReadsBack) {
    write_file("in/m\xE4rz/gr\xFCn.png", encode_image(draw_discs({64, 64}, {}), ".png"));
    write_image("in/a.png", draw_discs({64, 64}, {}));
    Dataset set{.classes = {"fruit"}};
    for (const char* name : {"in/a.png", "in/m\xE4rz/gr\xFCn.png"})
        set.photos.push_back(
            {.file = name, .readable = true, .width = 64, .height = 64, .labels = {disc(30, 30, 9)}});
    for (const std::string& format : writable_formats()) {
        EXPECT_THAT(write_dataset(set, format, format), ::testing::Contains(HasSubstr("new name")));
        EXPECT_THAT(contents(read_dataset(format)),
                    ElementsAre(HasSubstr("a.png"), HasSubstr("m_rz/gr_n.png fruit")));
    }
}

TEST_F(Writer, ARegionToIgnoreNeverBecomesAFruit) {
    Dataset set = awkward_set(false);
    set.photos.resize(1);
    const Label crowd{.circle = {60, 40, 30}, .box = {20, 20, 100, 60}, .crowd = true};
    set.photos[0].labels = {disc(150, 60, 20), crowd, crowd};
    set.photos[0].labels[2].any_class = true;
    for (const std::string& format : writable_formats()) {
        const std::vector<std::string> remarks = write_dataset(set, format, format);
        const std::vector<Label> back = read_dataset(format).photos.at(0).labels;
        if (format == "yolo" || format == "csv") {
            EXPECT_THAT(back, SizeIs(1));
            EXPECT_THAT(remarks, ::testing::Contains(HasSubstr("2 regions to ignore")));
            continue;
        }
        ASSERT_THAT(back, SizeIs(3)) << format;
        EXPECT_TRUE(back[1].crowd && !back[1].any_class && back[2].crowd && back[2].any_class) << format;
        EXPECT_EQ(back[2].box, crowd.box) << format;
    }
}

TEST_F(Writer, VocHasWhatTensorFlowsReaderLooksUp) {
    write_dataset(awkward_set(false), "voc", "VOC2012/");
    EXPECT_THAT(read_file("VOC2012/Annotations/0.xml"),
                AllOf(HasSubstr("<folder>VOC2012</folder>"), HasSubstr("<pose>Unspecified</pose>"),
                      HasSubstr("<truncated>0</truncated>"), HasSubstr("<difficult>0</difficult>")));
}

TEST_F(Writer, WritesNothingOutsideItsFolderAndKeepsPhotosOfOneNameApart) {
    write_image("outside/a.png", draw_discs({64, 64}, {}));
    write_image("deep/er/a.png", draw_discs({64, 64}, {}, 1));
    write_file("deep/er/t.csv", "image,x,y,radius\n../../outside/a.png,30,30,9\na.png,20,20,9\n");
    const std::string before = shell("find . -type f | sort | xargs md5sum").out;
    for (const std::string command :
         {"convert --to voc", "convert --to yolo", "convert --to labelme", "split", "tile", "draw"}) {
        const Outcome outcome = shell(fmt::format("circledet-data {} deep/er/t.csv --out out/x", command));
        EXPECT_THAT(outcome.out, HasSubstr("wrote 2 photos")) << outcome.err;
        EXPECT_EQ(std::ranges::count_if(list_files("out/x"), is_photo_name), 2);
        fs::remove_all("out/x");
        EXPECT_EQ(shell("find . -type f | sort | xargs md5sum").out, before) << command;
    }
    EXPECT_THAT(shell("circledet-data convert deep/er/t.csv --to csv --out deep/er").err,
                HasSubstr("not empty"));
}

}  // namespace
}  // namespace circledet
