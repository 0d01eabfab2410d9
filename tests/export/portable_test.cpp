#include <onnx/checker.h>

#include "support.hpp"

namespace circledet {
namespace {

using Portable = InScratch;

TEST_F(Portable, IsValidOnnxWithAFloatInputAndFindsTheSameCircles) {
    ASSERT_EQ(shell("circledet-export --model $DISCS --out plain.onnx").status, 0);
    onnx::ModelProto proto;
    ASSERT_TRUE(proto.ParseFromString(read_file("plain.onnx")));
    EXPECT_NO_THROW(onnx::checker::check_model(proto));
    EXPECT_EQ(proto.graph().input(0).type().tensor_type().elem_type(), onnx::TensorProto::FLOAT);

    const cv::Mat image = draw_discs({128, 80}, {disc(42, 42, 15, blue)});
    EXPECT_THAT(Detector::load("plain.onnx").detect(image).at(0).circle,
                near(Detector::load(disc_model()).detect(image).at(0).circle, 1e-3));
}

TEST_F(Portable, ReplacesOnlyAnEarlierCopyOfTheSameModel) {
    fs::copy_file(disc_model(), "m.onnx");
    EXPECT_THAT(shell("circledet-export --out m.onnx").err, HasSubstr("would be overwritten"));
    EXPECT_THAT(shell("circledet-export --model m.onnx --out m.onnx").err, HasSubstr("would be overwritten"));
    EXPECT_EQ(read_file("m.onnx"), read_file(disc_model()));
    EXPECT_EQ(shell("circledet-export --model $DISCS --out m.onnx").status, 0);
}

}  // namespace
}  // namespace circledet
