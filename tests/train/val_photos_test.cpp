#include "train_command.hpp"

namespace circledet {
namespace {

TEST_F(TrainCommand, LeavesACopyOfATrainingPhotoOutOfValidation) {
    write_disc_set("set", splits(4, 3, 2));
    const auto copy_into = [](const std::string& name) {
        write_file("set/JPEGImages/" + name, read_file("set/JPEGImages/p000.png"));
    };
    copy_into("p004.png");
    EXPECT_THAT(run("--epochs 1 --out a").err, AllOf(HasSubstr("a leak in 1 of 3"), HasSubstr("p004.png"),
                                                     HasSubstr("4 photos to train on and 2 to"),
                                                     HasSubstr("2 photos of the test split left out")));
    copy_into("p005.png");
    EXPECT_THAT(run("--epochs 1 --out b").err,
                AllOf(HasSubstr("too hopeful"), HasSubstr("and 3 to validate")));
}

TEST_F(TrainCommand, ValidatesOnPhotosThatAreNewToTheStartingModel) {
    write_disc_set("set", splits(10, 1));
    ASSERT_EQ(run("--epochs 1 --out first").status, 0);
    write_disc_set("grown", std::vector<std::string>(12));
    ASSERT_EQ(read_file("grown/JPEGImages/p009.png"), read_file("set/JPEGImages/p009.png"));
    for (const int seed : {1, 2, 3}) {
        const std::string line = fmt::format(
            "circledet-train --data grown --from first/model.onnx --set schedule.least_val=1 "
            "schedule.keep_last=true --seed {0} "
            "--out {0} ",
            seed);
        EXPECT_THAT(shell(line + "--epochs 1").err, HasSubstr("11 photos to train on and 1 to validate on"));
        // Had an old photo been set aside, all twelve would have trained one model or the other.
        EXPECT_THAT(read_model(fmt::format("{}/model.onnx", seed)).trained_on, SizeIs(11));
        if (seed == 1) {
            EXPECT_EQ(shell(line + "--resume").status, 0);
        }
    }
    write_disc_set("same", std::vector<std::string>(10));
    EXPECT_THAT(shell("circledet-train --data same --from first/model.onnx --set schedule.least_val=1 "
                      "--epochs 1 --out again")
                    .err,
                HasSubstr("too few photos are new"));
}

}  // namespace
}  // namespace circledet
