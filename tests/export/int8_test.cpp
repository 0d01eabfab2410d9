#include "export/int8.hpp"

#include <onnx/onnx_pb.h>
#include <opencv2/core.hpp>

#include "circledet/quantise.hpp"
#include "detect/network_input.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"
#include "support.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

using Int8 = InScratch;

TEST_F(Int8, FindsTheSameCirclesFromLabelledOrPlainPhotos) {
    write_disc_set("set", splits(12, 4), 128, 99);
    // In the middle of a cell: between cells, the least rounding picks another peak.
    const cv::Mat image = draw_discs({128, 80}, {disc(42, 42, 15, blue)});
    const Detection expected = Detector::load(disc_model()).detect(image).at(0);
    for (const std::string data : {"set", "set/JPEGImages"}) {
        const Outcome outcome =
            shell("circledet-export --model $DISCS --int8 --out small.onnx --data " + data);
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_THAT(outcome.out, ::testing::ContainsRegex("fp32 +(9.|100)\\..*\nint8 +(9.|100)\\."));
        const std::vector<Detection> found = Detector::load("small.onnx").detect(image);
        ASSERT_THAT(found, SizeIs(1));
        EXPECT_THAT(found[0].circle, near(expected.circle, 0.5));
        EXPECT_EQ(found[0].class_id, expected.class_id);
    }
    EXPECT_THAT(shell("circledet-export --model small.onnx --int8 --data set --out again.onnx").err,
                HasSubstr("is an int8 model"));
    EXPECT_THAT(shell("cp $DISCS m.onnx; circledet-export --model m.onnx --int8 --data set --out m.onnx").err,
                HasSubstr("would be overwritten"));
}

TEST_F(Int8, DoesNotCalibrateOnOverlays) {
    write_disc_set("set", splits(3), 128);
    ASSERT_EQ(shell("circledet-detect --model $DISCS set/JPEGImages --out results").status, 0);
    fs::copy("results/overlays", "set/JPEGImages");
    ASSERT_THAT(list_files("set/JPEGImages"), SizeIs(6));
    EXPECT_THAT(read_plain_photos("set/JPEGImages").value_or(Dataset{}).photos, SizeIs(3));
}

TEST_F(Int8, NoPairOfProductsCanOverflowSixteenBits) {
    onnx::ModelProto proto;
    ASSERT_TRUE(proto.ParseFromString(to_int8_onnx(
        read_float_model(disc_model()), {1, [](std::size_t) { return draw_discs({64, 64}, {}); }}, 1)));
    int largest = 0;
    for (const onnx::TensorProto& tensor : proto.graph().initializer()) {
        if (tensor.data_type() != onnx::TensorProto::INT8) continue;
        for (const char weight : tensor.raw_data())
            largest = std::max(largest, std::abs(static_cast<std::int8_t>(weight)));
    }
    EXPECT_GT(largest, 32);
    EXPECT_LE(2 * 255 * largest, 32767);
}

/// Gives `network` random weights, and holds its int8 maps to its exact ones. Returns the int8 file.
std::string expect_int8_to_follow(Network network) {
    const cv::Mat image = draw_discs({96, 64}, {disc(30, 30, 15)});
    NetworkInput input;
    input.fill(image, ChannelOrder::bgr, image.size(), 32);
    Model model{.info = {.classes = {"a"}, .working_size = 96}, .network = std::move(network)};
    model.weights = initial_weights(model.network, {}, 0);
    // What random layers add to a map is small enough to drown in the rounding of its bias.
    for (const Layer& layer : model.network) {
        if (layer.head) std::ranges::fill(model.weights.at(layer.name + ".bias").values, 0.0F);
    }
    const auto maps = [&](const std::string& graph) {
        std::vector<Tensor> outputs;
        open_onnxruntime(graph, {})->run(input.image(), outputs);
        return cv::Mat(outputs.at(0).values, true).reshape(1, 4);
    };
    std::string int8 = to_int8_onnx(model, {1, [&](std::size_t) { return image.clone(); }}, 1);
    const cv::Mat exact = maps(to_onnx(model));
    const cv::Mat rounded = maps(int8);
    const double signal = cv::norm(exact) / 2;  // The root mean square over the four maps.
    for (int map = 0; map < exact.rows; ++map)
        EXPECT_LT(cv::norm(exact.row(map), rounded.row(map)) / signal, 0.1) << "map " << map;
    return int8;
}

TEST_F(Int8, FollowsEveryKindOfNetwork) {
    for (const std::string backbone : {"slim", "mobilenetv4", "resnet18", "dla34"}) {
        SCOPED_TRACE(backbone);
        expect_int8_to_follow(build_network(backbone, true, {}));
    }
}

TEST_F(Int8, AConvolutionBeforeALeakEndsInIntegers) {
    Network network = build_network("slim", false, {});
    for (Layer& layer : network) {
        if (layer.op != Op::conv || layer.activation != Activation::relu) continue;
        layer.activation = Activation::leaky_relu;
        layer.slope = 0.1F;
    }
    onnx::ModelProto proto;
    ASSERT_TRUE(proto.ParseFromString(expect_int8_to_follow(network)));
    std::string steps;
    for (const onnx::NodeProto& node : proto.graph().node()) steps += node.op_type() + " ";
    EXPECT_THAT(steps, AllOf(HasSubstr("Conv QuantizeLinear DequantizeLinear LeakyRelu QuantizeLinear"),
                             Not(HasSubstr("Conv LeakyRelu"))));
}

}  // namespace
}  // namespace circledet
