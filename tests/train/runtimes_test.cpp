#include <opencv2/imgproc.hpp>

#include "detect/network_input.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"
#include "support.hpp"
#include "train/config/config.hpp"
#include "train/torch/learner.hpp"
#include "zoo/architecture.hpp"
#include "zoo/builder.hpp"

namespace circledet {
namespace {

using Runtimes = InScratch;

/// Random weights that are lively enough for every layer to matter.
Model random_model(const NetworkConfig& config) {
    Model model{.info = {.classes = {"a", "b"}, .encoding = config.encoding(), .working_size = 160}};
    model.network = build_network(config.backbone, config.attention, head_of(model.info));
    model.weights = initial_weights(model.network, head_of(model.info), 0);
    // Many residual blocks would blow the circles up to thousands of pixels.
    const float gain = config.backbone == "dinov2" || config.targets == "retina" ? 1.3F : 1.9F;
    Random random({1});
    for (const WeightSlot& slot : weight_slots(model.network)) {
        const bool head = model.network[slot.layer].head;
        for (float& value : model.weights[slot.name].values) {
            if (slot.role == WeightSlot::Role::kernel) {
                value *= head ? 20 : gain;
            } else {
                value +=
                    static_cast<float>(head && config.targets == "paper" ? 2 : random.uniform(-0.2, 0.2));
            }
        }
    }
    return model;
}

TEST_F(Runtimes, LibTorchAndOnnxRuntimeGiveTheSameCirclesForEveryNetwork) {
    const cv::Mat image = draw_discs({160, 96}, {disc(40, 40, 20), disc(120, 60, 12, blue)});
    cv::Mat rgb;
    cv::cvtColor(image, rgb, cv::COLOR_BGR2RGB);
    for (const char* name :
         {"nano", "nano-cbam-box", "mobile", "small", "large", "tomatodet", "ssd-mobilenet-v2",
          "ssd-inception-v2", "ssd-resnet50", "ssd-resnet101", "yolov4-tiny"}) {
        SCOPED_TRACE(name);
        const Model model = random_model(load_config(name).network);
        write_model(model, "m.onnx");
        std::vector<Detection> from_onnx = Detector::load("m.onnx").detect(image, {.threshold = 0});

        const std::vector<Tensor> outputs =
            Learner(model.network, model.weights, {}).predict({rgb.data, rgb.total() * 3}, 160, 96);
        const auto from_torch = decode(head_of(model.info), outputs, {160, 96}, 0);
        ASSERT_GE(from_onnx.size(), 5);
        from_onnx.resize(5);
        for (const Detection& d : from_onnx) {
            EXPECT_TRUE(std::ranges::any_of(from_torch, [&](const Detection& other) {
                return ::testing::Value(other.circle, near(d.circle, 0.1)) &&
                       std::abs(other.score - d.score) < 0.001 && other.class_id == d.class_id &&
                       (!d.box || box_iou(*d.box, other.box.value_or(Box{})) > 0.999);
            }));
        }
    }
}

TEST_F(Runtimes, AgreeOnEveryActivationAndGiveSeveralOutputsInOrder) {
    NetworkBuilder net;
    int channels = 16;
    for (const auto& [activation, name] : activation_names) {
        const ConvShape shape{.channels = channels++, .stride = 2, .activation = activation};
        net.output(net.conv_norm(NetworkBuilder::image, std::string(name), shape), std::string(name));
    }
    Model model{.info = {.classes = {"a"}},
                .network = net.network(),
                .weights = initial_weights(net.network(), {}, 0)};
    for (const auto& [activation, name] : activation_names)
        std::ranges::fill(model.weights.at(std::string(name) + ".bn.weight").values, 20.0F);
    const cv::Mat rgb = draw_discs({32, 32}, {disc(16, 16, 8)});
    NetworkInput input;
    input.fill(rgb, ChannelOrder::rgb, rgb.size(), 32);

    const Model stored = from_onnx(to_onnx(model));
    std::vector<Tensor> from_graph;
    open_onnxruntime(to_onnx(stored), {})->run(input.image(), from_graph);
    const auto from_torch =
        Learner(model.network, model.weights, {}).predict({rgb.data, rgb.total() * 3}, 32, 32);
    ASSERT_THAT(from_graph, SizeIs(activation_names.size()));
    for (int i = 0; i < std::ssize(from_graph); ++i) {
        EXPECT_THAT(from_graph[i].shape, ElementsAre(16 + i, 16, 16));
        EXPECT_LT(cv::norm(from_graph[i].values, from_torch.at(i).values, cv::NORM_INF), 1e-4) << i;
    }
    EXPECT_EQ(std::ranges::max(from_graph[2].values), 6);
}

}  // namespace
}  // namespace circledet
