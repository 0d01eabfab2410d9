#include "circledet/image.hpp"
#include "support.hpp"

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

    const Outcome taught = train("--unlabelled more --teacher $DISCS --out taught");
    ASSERT_EQ(taught.status, 0) << taught.err;
    EXPECT_THAT(taught.err, HasSubstr("42 photos to train on"));
    EXPECT_GT(found_by("taught"), discs * 2 / 3);
    ASSERT_EQ(train("--background more --out blinded").status, 0);
    EXPECT_LT(found_by("blinded"), discs / 3);
    EXPECT_THAT(train("--unlabelled more --teacher blinded/model.onnx --out taught --resume").err,
                HasSubstr("another teacher"));
}

TEST_F(Teaching, RefusesWhatCannotTeach) {
    write_disc_set("set", splits(2, 2));
    fs::create_directory("empty");
    EXPECT_THAT(train("--unlabelled set --out a").err, HasSubstr("--unlabelled needs --teacher"));
    EXPECT_THAT(train("--background empty --out b").err, HasSubstr("empty: the folder holds no photos"));
    EXPECT_THAT(train("--teacher $DISCS --single-class disc --out c").err,
                HasSubstr("the teacher's classes are"));
    EXPECT_THAT(shell("circledet-train --data set --config large --out d").err,
                HasSubstr("DINOv2's file as --backbone"));
}

}  // namespace
}  // namespace circledet
