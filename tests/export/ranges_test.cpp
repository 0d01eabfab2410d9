#include <onnx/checker.h>
#include <opencv2/imgcodecs.hpp>

#include "model/model.hpp"
#include "model/onnx_writer.hpp"
#include "support.hpp"

namespace circledet {
namespace {

class AddRanges : public InScratch {
protected:
    void SetUp() override {
        InScratch::SetUp();
        write_disc_set("set", splits(12, 4), 128, 99);
        fs::copy_file(disc_model(), "m.onnx");
    }
};

TEST_F(AddRanges, MakesAnOlderModelRunNativelyAndKeepsItsWeights) {
    EXPECT_EQ(Detector::load("m.onnx").engine(), Engine::onnxruntime);
    EXPECT_THAT(shell("circledet-detect --model m.onnx --engine native set/JPEGImages").err,
                HasSubstr("circledet-export --calibrate"));
    write_file("set/JPEGImages/notes.txt", "row 3, morning\n");
    for (const std::string data : {"set", "set/JPEGImages"}) {
        const Outcome outcome =
            shell("circledet-export --model m.onnx --calibrate --out m.onnx --data " + data);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
    }
    EXPECT_THAT(list_folder("."), SizeIs(2));
    onnx::ModelProto proto;
    ASSERT_TRUE(proto.ParseFromString(read_file("m.onnx")));
    EXPECT_NO_THROW(onnx::checker::check_model(proto));
    EXPECT_TRUE(read_float_model("m.onnx").weights == read_float_model(disc_model()).weights);

    // In the middle of a cell: between cells, the least rounding picks another peak.
    const cv::Mat image = draw_discs({128, 80}, {disc(42, 42, 15, blue)});
    const Detection expected = Detector::load(disc_model()).detect(image).at(0);
    const Detector native = Detector::load("m.onnx");
    EXPECT_EQ(native.engine(), Engine::native);
    ASSERT_THAT(native.detect(image), SizeIs(1));
    EXPECT_THAT(native.detect(image)[0].circle, near(expected.circle, 0.3));
    EXPECT_NEAR(native.detect(image)[0].score, expected.score, 0.02);
    EXPECT_EQ(Detector::load("m.onnx", {.engine = Engine::onnxruntime}).detect(image).at(0).score,
              expected.score);

    // They hold for these weights alone, so a model that is written again loses them.
    write_model(read_model("m.onnx"), "again.onnx");
    EXPECT_EQ(Detector::load("again.onnx").engine(), Engine::onnxruntime);
}

TEST_F(AddRanges, WritesNothingIfTheyCostAccuracy) {
    // Calibration that has seen no object leaves no room for one.
    for (const Photo& photo : read_dataset("set").photos) {
        if (photo.split == "train") cv::imwrite(photo.file, cv::Mat(128, 128, CV_8UC3, cv::Scalar::all(0)));
    }
    const Outcome outcome = shell("circledet-export --model m.onnx --calibrate --out m.onnx --data set");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("nothing was written"));
    EXPECT_EQ(read_file("m.onnx"), read_file(disc_model()));
}

TEST_F(AddRanges, ReplacesNoOtherModel) {
    EXPECT_THAT(shell("circledet-export --calibrate --out m.onnx --data set").err,
                HasSubstr("would be overwritten"));
    EXPECT_EQ(shell("circledet-export --out new.onnx --data set").status, 2);
}

}  // namespace
}  // namespace circledet
