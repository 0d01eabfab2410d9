#include "io/image.hpp"
#include "train_command.hpp"

namespace circledet {
namespace {

TEST_F(TrainCommand, RedAndBlueAreTheSameClassesInTrainingTheCommandAndTheLibrary) {
    write_disc_set("set", splits(40, 8));
    EXPECT_GT(ap50(shell("circledet-train --data set --from scratch --epochs 15 --out run")), 80);
    const cv::Mat image = draw_discs({64, 64}, {disc(30, 30, 10, red)});
    write_image("red.png", image);
    EXPECT_EQ(
        shell("circledet-detect --model run/model.onnx red.png").lines().at(0)["detections"].at(0)["class"],
        "red");
    const Detector detector = Detector::load("run/model.onnx");
    EXPECT_EQ(detector.engine(), Engine::native);
    EXPECT_EQ(detector.classes().at(detector.detect(image).at(0).class_id), "red");
    EXPECT_EQ(
        detector.classes().at(detector.detect(draw_discs({64, 64}, {disc(30, 30, 10, blue)})).at(0).class_id),
        "blue");
    EXPECT_THAT(words_of(read_file("run/log.csv"), "\n"), SizeIs(16));
    EXPECT_EQ(read_json("run/config.json")["size"], 96);
    EXPECT_THAT(read_file("run/training.html"), HasSubstr("<svg"));
    EXPECT_THAT(read_model("run/model.onnx").trained_on, SizeIs(40));
}

TEST_F(TrainCommand, LearnsSetsOfAnySmallSize) {
    for (const int count : {1, 5, 16, 17}) {
        fs::remove_all("set");
        write_disc_set("set", std::vector<std::string>(count));
        EXPECT_GT(ap50(run(fmt::format("--epochs 20 --set schedule.learning_rate=0.02 --out run{}", count))),
                  80)
            << count;
    }
}

TEST_F(TrainCommand, GoesOnThroughASetThatIsMostlyBackgroundAndSaysSo) {
    write_disc_set("set", std::vector<std::string>(4));
    for (int i = 0; i < 36; ++i)
        write_image(fmt::format("set/JPEGImages/empty{}.png", i), draw_discs({64, 64}, {}, i));
    const Outcome outcome = run("--epochs 3 --set schedule.batch=2 --out run");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("36 photos without labels will count as background"));
    EXPECT_THAT(read_file("run/log.csv"), AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
    EXPECT_THAT(run("--epochs 1 --skip-unlabelled --out fewer").err, HasSubstr("4 photos to train on"));
}

TEST_F(TrainCommand, RefusesEmptyLabelsWithTheLikelyCause) {
    write_image("set/images/a.png", draw_discs({64, 64}, {}));
    write_file("set/labels/a.txt", "");
    write_file("set/data.yaml", "train: images\nnames: [tomato]\n");
    const Outcome outcome = run("--out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("ellipses in CVAT"));
    EXPECT_FALSE(fs::exists("run"));
}

TEST_F(TrainCommand, NamesABrokenPhotoAndTrainsOnTheRest) {
    write_disc_set("set", splits(4, 2));
    fs::resize_file("set/JPEGImages/p001.png", 300);
    const Outcome outcome = run("--epochs 1 --out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("p001.png: the image is cut short"));
    EXPECT_THAT(read_model("run/model.onnx").trained_on, SizeIs(3));
}

TEST_F(TrainCommand, CudaWithoutAGpuIsAClearError) {
    if (shell("nvidia-smi").status == 0) GTEST_SKIP() << "this machine has a GPU";
    write_disc_set("set", splits(2, 1, 1));
    for (const std::string& line : {command("--out run"), std::string("circledet-detect set"),
                                    std::string("circledet-eval --data set --out r")}) {
        const Outcome outcome = shell(line + " --device cuda");
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr("CUDA was asked for"));
    }
}

}  // namespace
}  // namespace circledet
