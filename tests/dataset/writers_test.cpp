#include <algorithm>

#include <fmt/format.h>

#include "dataset/write_dataset.hpp"
#include "io/image.hpp"
#include "support.hpp"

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
