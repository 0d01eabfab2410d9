#include <opencv2/imgproc.hpp>

#include "heads/decode.hpp"
#include "model/model.hpp"
#include "support.hpp"
#include "train/config/config.hpp"
#include "train/torch/learner.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

using Runtimes = InScratch;

/// Random weights that are lively enough for every layer to matter.
Model random_model(const NetworkConfig& config) {
    Model model{.info = {.classes = {"a", "b"}, .encoding = config.encoding(), .working_size = 160}};
    model.network = build_network(config.backbone, config.attention, model.info.encoding, 2);
    model.weights = initial_weights(model.network, model.info.encoding, 2, 0);
    Random random({1});
    for (const WeightSlot& slot : weight_slots(model.network)) {
        const bool head = model.network[slot.layer].head;
        for (float& value : model.weights[slot.name].values) {
            if (slot.role == WeightSlot::Role::kernel) {
                value *= head ? 20 : 1.9F;
            } else {
                value +=
                    static_cast<float>(head && !model.info.encoding.relative ? 2 : random.uniform(-0.2, 0.2));
            }
        }
    }
    return model;
}

TEST_F(Runtimes, LibTorchAndOnnxRuntimeGiveTheSameCirclesForEveryNetwork) {
    const cv::Mat image = draw_discs({160, 96}, {disc(40, 40, 20), disc(120, 60, 12, blue)});
    cv::Mat rgb;
    cv::cvtColor(image, rgb, cv::COLOR_BGR2RGB);
    for (const char* name : {"nano", "nano-cbam-box", "mobile", "small", "tomatodet"}) {
        SCOPED_TRACE(name);
        const Model model = random_model(load_config(name).network);
        write_model(model, "m.onnx");
        std::vector<Detection> from_onnx = Detector::load("m.onnx").detect(image, {.threshold = 0});

        const std::vector<float> maps =
            Learner(model.network, model.weights, {}).predict({rgb.data, rgb.total() * 3}, 160, 96);
        cv::Mat scratch;
        const auto from_torch = decode(cv::Mat(maps).reshape(1, model.network.back().channels * 24),
                                       model.info, image.size(), 0, scratch);
        ASSERT_GE(from_onnx.size(), 5);
        from_onnx.resize(5);
        for (const Detection& d : from_onnx) {
            EXPECT_THAT(from_torch, ::testing::Contains(::testing::FieldsAre(
                                        near(d.circle, 0.1), ::testing::DoubleNear(d.score, 0.001),
                                        d.class_id, ::testing::_, ::testing::_)));
        }
    }
}

}  // namespace
}  // namespace circledet
