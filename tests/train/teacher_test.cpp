#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/image.hpp"
#include "support.hpp"
#include "train/adapt/model_labels.hpp"

namespace circledet {
namespace {

class Teaching : public InScratch {
protected:
    static Outcome train(const std::string& arguments) {
        return shell(
            "circledet-train --data set --from $DISCS --size 64 --set augment.crop=64 "
            "schedule.keep_last=true "
            "--epochs 8 " +
            arguments);
    }

    static std::size_t found_by(const fs::path& run) {
        const Detector detector = Detector::load(run / "model.onnx");
        std::size_t count = 0;
        for (const fs::path& photo : list_files("more/JPEGImages"))
            count += detector.detect(read_image(photo), {.threshold = 0.4, .size = 64}).size();
        return count;
    }
};

TEST_F(Teaching, UnlabelledPhotosAreNotBackgroundButBackgroundPhotosAre) {
    write_disc_set("set", splits(2, 2));
    write_disc_set("more", splits(40), 64, 5);
    std::size_t discs = 0;
    for (const Photo& photo : read_dataset("more").photos) discs += photo.labels.size();

    const Outcome taught =
        train("--unlabelled more --teacher $DISCS --set loss.teacher_weight=2 --out taught");
    ASSERT_EQ(taught.status, 0) << taught.err;
    EXPECT_THAT(taught.err, HasSubstr("42 photos to train on"));
    EXPECT_GT(found_by("taught"), discs * 2 / 3);
    ASSERT_EQ(train("--background more --out blinded").status, 0);
    EXPECT_LT(found_by("blinded"), discs / 3);
    EXPECT_THAT(train("--unlabelled more --teacher blinded/model.onnx --set loss.teacher_weight=2 --out "
                      "taught --resume")
                    .err,
                HasSubstr("another teacher"));
}

TEST_F(Teaching, LearnsFromPhotosAndVideoAloneAndClaimsNoAccuracy) {
    write_disc_set("more", splits(12), 128, 5);
    write_video("more/row.mp4", 20, [](int i) { return draw_discs({128, 128}, {disc(20 + 4 * i, 60, 15)}); });
    write_image("more/out/p000.overlay.jpg", draw_discs({128, 128}, {disc(20, 60, 15)}));
    const std::string line = "circledet-train --unlabelled more --out run ";
    const Outcome outcome = shell(line + "--from $DISCS --epochs 2");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("16 photos to train on"), HasSubstr("model-labelled")));
    for (const std::string& text : {outcome.out, outcome.err, read_file("run/training.html")})
        EXPECT_THAT(text, Not(HasSubstr("AP50")));
    EXPECT_THAT(words_of(read_file("run/log.csv"), "\n").back(), HasSubstr(",,,,"));

    // The labels are those of the first start, which need not be named again.
    ASSERT_EQ(shell(line + "--resume --epochs 3").status, 0);
    const Detector detector = Detector::load("run/model.onnx");
    const std::vector<Detection> found = detector.detect(draw_discs({128, 128}, {disc(40, 50, 15, blue)}));
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_THAT(found[0].circle, near({40, 50, 15}, 2));
    EXPECT_EQ(detector.classes()[found[0].class_id], "blue");
}

TEST_F(Teaching, AResumedRunRefusesUnlabelledPhotosThatItBeganWithout) {
    write_disc_set("set", splits(2, 2), 128);
    write_disc_set("more", splits(4), 128, 50);
    const std::string line = "circledet-train --data set --from $DISCS --epochs 1 --resume ";
    ASSERT_EQ(shell(line + "--out plain").status, 0);
    EXPECT_THAT(shell(line + "--out plain --unlabelled more").err,
                HasSubstr("more: the run began without 4 photos"));

    ASSERT_EQ(shell(line + "--out taught --unlabelled more").status, 0);
    write_image("more/later.png", draw_discs({128, 128}, {disc(40, 50, 15)}));
    EXPECT_THAT(shell(line + "--out taught --unlabelled more").err,
                AllOf(HasSubstr("began without 1 photo "), HasSubstr("--from")));
}

TEST_F(Teaching, RefusesAFolderInWhichTheTeacherFindsNextToNothing) {
    for (int i = 0; i < 30; ++i) {
        write_image(fmt::format("walls/{}.png", i),
                    draw_discs({128, 128}, i == 0 ? std::vector{disc(40, 50, 15)} : std::vector<Label>{}, i));
    }
    const Outcome outcome = shell("circledet-train --unlabelled walls --from $DISCS --out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err,
                HasSubstr("walls: the teacher finds next to nothing here: 1 object in 30 photos"));
    EXPECT_FALSE(fs::exists("run"));
}

TEST_F(Teaching, PhotosThatTheUserHasNotComeToYetAreNotBackground) {
    write_disc_set("set", std::vector<std::string>(4), 128);
    write_disc_set("more", splits(12), 128, 50);
    for (const fs::path& photo : list_files("more/JPEGImages"))
        fs::copy(photo, "set/JPEGImages/later-" + photo.filename().string());
    EXPECT_EQ(std::ranges::count(read_dataset("set").photos, false, &Photo::labelled), 12);
    const std::string line = "circledet-train --data set --from $DISCS --out run ";
    const Outcome outcome = shell(line + "--epochs 1");
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("12 photos have no label file"), HasSubstr("16 photos to train on"),
                      Not(HasSubstr("will count as background"))));
    EXPECT_EQ(shell(line + "--resume --epochs 2").status, 0);
    EXPECT_THAT(shell("circledet-data convert set --to coco --out copy").err,
                HasSubstr("12 photos had no label file"));
}

TEST_F(Teaching, ValAndTestPhotosInAnUnlabelledFolderDoNotTrain) {
    write_disc_set("set", splits(4, 3, 3), 128);
    const Outcome outcome =
        shell("circledet-train --data set --unlabelled set --from $DISCS --epochs 1 --out run");
    EXPECT_THAT(outcome.err, HasSubstr("4 photos to train on and 3 to"));
}

TEST_F(Teaching, ATeacherOfOtherClassesLabelsObjectsOfNoClass) {
    write_disc_set("more", splits(4), 128);
    const Dataset set = read_dataset("more");
    const ModelLabels labels = label_photos(Detector::load(disc_model()), set.photos, {"green", "blue"});
    for (const Photo& photo : set.photos) {
        std::vector<Label> found = labels.at(content_hash(read_file(photo.file)));
        for (const Label& truth : photo.labels) {
            const Label& nearest = *std::ranges::max_element(
                found, {}, [&](const Label& each) { return circle_iou(each.circle, truth.circle); });
            EXPECT_GT(circle_iou(nearest.circle, truth.circle), 0.5);
            EXPECT_EQ(nearest.any_class, set.classes[truth.class_id] == "red");
        }
    }
}

TEST_F(Teaching, RefusesWhatCannotTeach) {
    write_disc_set("set", splits(2, 2));
    fs::create_directory("empty");
    EXPECT_THAT(shell("circledet-train --unlabelled set --from scratch --out a").err,
                HasSubstr("--unlabelled needs --teacher"));
    EXPECT_THAT(train("--teacher $DISCS --out a").err, HasSubstr("nothing to label"));
    EXPECT_EQ(shell("circledet-train --out a").status, 2);
    EXPECT_THAT(train("--background empty --out b").err, HasSubstr("empty: the folder holds no photos"));
    EXPECT_THAT(train("--teacher $DISCS --set loss.teacher_weight=2 --single-class disc --out c").err,
                HasSubstr("the teacher's classes are"));
    EXPECT_THAT(shell("circledet-train --data set --config large --out d").err,
                HasSubstr("DINOv2's file as --backbone"));
}

}  // namespace
}  // namespace circledet
