#include "zoo/timm.hpp"

#include "features.hpp"
#include "model/safetensors.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using Timm = InScratch;

TEST_F(Timm, GivesABackboneItsWeightsAndRefusesAnothers) {
    Model model = new_model("mobilenetv4");
    const Weights other = new_model("mobilenetv4", 1).weights;
    write_safetensors({.tensors = other}, "w.safetensors");
    load_backbone(model, "w.safetensors");
    EXPECT_EQ(model.weights.at("blocks.2.0.dw_mid.conv.weight"), other.at("blocks.2.0.dw_mid.conv.weight"));
    EXPECT_NE(model.weights.at("head.weight"), other.at("head.weight"));

    model = new_model("resnet18");
    EXPECT_THAT(error_of([&] { load_backbone(model, "w.safetensors"); }), HasSubstr("another backbone"));
    fs::resize_file("w.safetensors", fs::file_size("w.safetensors") / 2);
    EXPECT_THAT(error_of([&] { load_backbone(model, "w.safetensors"); }),
                HasSubstr("not a whole safetensors file"));
}

TEST_F(Timm, NormalisesAsTheConfigBesideTheWeightsSaysAndNeverGuessesAgainstThem) {
    // The first filter passes on the middle pixel's blue, which it has seen at 0.406 on average.
    Model model = new_model("mobilenetv4");
    Weights weights = model.weights;
    std::vector<float>& kernel = weights.at("conv_stem.weight").values;
    std::ranges::fill(kernel, 0.0F);
    kernel[22] = 1;
    weights.at("bn1.running_mean").values[0] = (0.406F - 0.5F) / 0.5F;
    write_safetensors({.tensors = weights}, "w.safetensors");
    EXPECT_THAT(error_of([&] { load_backbone(model, "w.safetensors"); }), HasSubstr("config.json"));

    write_file("config.json", R"({"pretrained_cfg": {"mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}})");
    load_backbone(model, "w.safetensors");
    EXPECT_NEAR(last_result(model, &Layer::stage, 1, cv::Mat3b(32, 32, {0, 0, 204})).values[0],
                (0.8 - 0.406) / 0.5, 1e-4);
}

}  // namespace
}  // namespace circledet
