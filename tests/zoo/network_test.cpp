#include <algorithm>

#include "io/image.hpp"
#include "model/safetensors.hpp"
#include "support.hpp"
#include "zoo/architecture.hpp"
#include "zoo/timm.hpp"

namespace circledet {
namespace {

using ModelFile = InScratch;

TEST(Tomatodet, HasCenterNetsParameterCounts) {
    const Network plain = build_network("dla34", false, {.relative = false}, 1);
    EXPECT_EQ(parameter_count(plain), 17'899'188);
    std::int64_t backbone = 0;
    for (const WeightSlot& slot : weight_slots(plain))
        backbone += slot.learned() && plain[slot.layer].stage > 0 ? slot.count() : 0;
    EXPECT_EQ(backbone, 15'229'104);

    // Each CBAM has an MLP of C to C / 16 to C with biases, and a 7 x 7 kernel on two maps with its batch
    // norm.
    std::int64_t attention = 0;
    for (const int c : {64, 128, 256, 512}) attention += 2 * c * (c / 16) + c / 16 + c + 98 + 2;
    EXPECT_EQ(parameter_count(build_network("dla34", true, {.relative = false}, 1)), 17'899'188 + attention);
}

TEST(Tomatodet, StartsWithBilinearUpsamplingAndCenterNetsHeatmapBias) {
    const Weights weights =
        initial_weights(build_network("dla34", true, {.relative = false}, 1), {.relative = false}, 1, 0);
    const std::vector<float>& kernel = weights.at("neck.ida0.1.up.weight").values;
    EXPECT_THAT(std::vector(kernel.begin(), kernel.begin() + 8),
                ElementsAre(0.0625, 0.1875, 0.1875, 0.0625, 0.1875, 0.5625, 0.5625, 0.1875));
    EXPECT_THAT(weights.at("head.heatmap.bias").values, ElementsAre(-2.19F));
}

TEST_F(ModelFile, KeepsEverythingThroughWritingAndReading) {
    const Model model = read_float_model(disc_model());
    write_model(model, "copy.onnx");
    const Model copy = read_float_model("copy.onnx");
    EXPECT_EQ(copy.weights, model.weights);
    EXPECT_EQ(model_metadata(copy), model_metadata(model));
    EXPECT_THAT(copy.info.classes, ElementsAre("blue", "red"));
    EXPECT_THAT(copy.trained_on, Not(IsEmpty()));
}

TEST_F(ModelFile, KnownClassesKeepTheirWeightsWhenTheClassesChange) {
    Model model = read_float_model(disc_model());
    change_classes(model, {"red", "green", "blue"});
    write_model(model, "three.onnx");
    const cv::Mat image = draw_discs({128, 96}, {disc(40, 40, 15)});
    const Detection expected = Detector::load(disc_model()).detect(image).at(0);
    const Detection found = Detector::load("three.onnx").detect(image).at(0);
    EXPECT_EQ(found.class_id, 0);
    EXPECT_THAT(found.circle, near(expected.circle, 1e-3));

    const Encoding paper{.relative = false};
    Model large{.info = {.classes = {"a", "b"}, .encoding = paper},
                .network = build_network("dla34", false, paper, 2)};
    large.weights = initial_weights(large.network, paper, 2, 0);
    large.weights.at("head.size.bias").values = {2, 4};
    change_classes(large, {"b", "c", "a"});
    EXPECT_THAT(large.weights.at("head.size.bias").values, ElementsAre(4, 3, 2));
    EXPECT_EQ(error_of([&] { check_network(large.network, large.weights); }), "");
}

TEST_F(ModelFile, TakesABackbonesWeightsAndRefusesAnothers) {
    Model model{.network = build_network("mobilenetv4", false, {}, 1)};
    model.weights = initial_weights(model.network, {}, 1, 0);
    const Weights other = initial_weights(model.network, {}, 1, 1);
    write_safetensors({.tensors = other}, "w.safetensors");
    load_backbone(model, "w.safetensors");
    EXPECT_EQ(model.weights.at("blocks.2.0.dw_mid.conv.weight"), other.at("blocks.2.0.dw_mid.conv.weight"));
    EXPECT_NE(model.weights.at("head.weight"), other.at("head.weight"));

    model.network = build_network("resnet18", false, {}, 1);
    EXPECT_THAT(error_of([&] { load_backbone(model, "w.safetensors"); }), HasSubstr("another backbone"));
    fs::resize_file("w.safetensors", fs::file_size("w.safetensors") / 2);
    EXPECT_THAT(error_of([&] { load_backbone(model, "w.safetensors"); }),
                HasSubstr("not a whole safetensors file"));
}

}  // namespace
}  // namespace circledet
