// Holds our backbones, with the published weights, to the features that their own implementations give:
// timm 1.0.32 and transformers 5.27.1. timm's first convolution was given our padding, and DINOv2 the image
// shrunk by 14 / 16.

#include <cstdlib>

#include <opencv2/core.hpp>

#include "circledet/evaluate.hpp"
#include "features.hpp"
#include "support.hpp"
#include "zoo/dinov2.hpp"
#include "zoo/timm.hpp"

namespace circledet {
namespace {

/// A file in the folder that CIRCLEDET_WEIGHTS names.
fs::path published(const std::string& name) {
    const char* folder = std::getenv("CIRCLEDET_WEIGHTS");
    return folder != nullptr ? fs::path(folder) / (name + ".safetensors") : fs::path();
}

cv::Mat pattern() {
    cv::Mat3b rgb(64, 96);
    rgb.forEach([](cv::Vec3b& pixel, const int* at) {
        for (int c = 0; c < 3; ++c) pixel[c] = (at[1] * 7 + at[0] * 13 + c * 61 + at[0] * at[1] / 8) % 256;
    });
    return rgb;
}

/// `means` are of every seventh value in each sixth of the features.
void expect_features(const Tensor& found, double norm, const std::array<double, 6>& means) {
    EXPECT_NEAR(cv::norm(found.values), norm, 1e-4 * norm);
    const std::size_t sixth = found.values.size() / means.size();
    for (std::size_t part = 0; part < means.size(); ++part) {
        std::vector<float> some;
        for (std::size_t i = 0; i < sixth; i += 7) some.push_back(found.values[part * sixth + i]);
        EXPECT_NEAR(cv::mean(some)[0], means.at(part), 2e-4) << part;
    }
}

TEST(PublishedWeights, GiveTimmsFeaturesInResNet18) {
    const fs::path file = published("resnet18.a1_in1k");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    Model model = new_model("resnet18");
    load_backbone(model, file);
    expect_features(last_result(model, &Layer::stage, 5, pattern()), 31.821358,
                    {0.15922, 0.14700, 0.08706, 0.25296, 0.09200, 0.05091});
}

TEST(PublishedWeights, GiveTimmsFeaturesInMobileNetV4) {
    const fs::path file = published("mobilenetv4_conv_small.e2400_r224_in1k");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    Model model = new_model("mobilenetv4");
    load_backbone(model, file);
    expect_features(last_result(model, &Layer::stage, 4, pattern()), 923.019714,
                    {2.45593, -5.20848, 6.70619, 3.38826, 1.70277, 1.51887});
}

TEST(PublishedWeights, GiveTimmsFeaturesInMobileNetV2) {
    const fs::path file = published("mobilenetv2_100.ra_in1k");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    Model model = new_model("mobilenetv2");
    load_backbone(model, file);
    expect_features(last_result(model, &Layer::stage, 5, pattern()), 163.264160,
                    {0.90388, 0.68560, 0.79705, 0.85233, 0.79220, 0.84708});
    // SSD's first level reads blocks.5.0.bn1.
    model.network.resize(std::ranges::find(model.network, "boxes0", &Layer::output)->inputs[0] + 1);
    expect_features(last_result(model, &Layer::op, Op::conv, pattern()), 107.676285,
                    {0.42467, 0.25349, 0.41879, 0.42738, 0.28595, 0.50586});
}

TEST(PublishedWeights, GiveTimmsFeaturesInResNet50AndInAResNet101ThatStartsFromThem) {
    const fs::path file = published("resnet50.a1_in1k");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    for (const char* backbone : {"resnet50", "resnet101"}) {
        Model model = new_model(backbone);
        load_backbone(model, file);
        expect_features(last_result(model, &Layer::stage, 5, pattern()), 58.598957,
                        {0.08371, 0.09382, 0.07155, 0.06541, 0.09022, 0.12596});
    }
}

TEST(PublishedWeights, GiveTheReferencesTokensInDinov2) {
    const fs::path file = published("dinov2-small");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    Model model = new_model("dinov2");
    load_dinov2(model, file);
    expect_features(last_result(model, &Layer::op, Op::token_map, pattern()), 243.255951,
                    {-0.10580, -0.07175, 0.16050, 0.26572, 0.10420, 0.25218});
}

using Large = InScratch;

TEST_F(Large, AsShippedFindsDrawnTomatoes) {
    const fs::path file = published("dinov2-small");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    EXPECT_THAT(shell("circledet-export --model large --out large.onnx").err, HasSubstr("--backbone"));
    ASSERT_EQ(shell("circledet-export --model large --out large.onnx --backbone " + file.string()).status, 0);
    ASSERT_EQ(shell("circledet-data scenes --count 4 --out scenes").status, 0);
    const Dataset scenes = read_dataset("scenes");
    const Evaluation scored = evaluate(
        scenes,
        {.split = "all", .models = {"large.onnx"}, .rule = {.any_class = true}, .detect = {.size = 448}});
    EXPECT_GT(scored.results.at(0).ap.all_points, 0.7);
}

TEST_F(Large, TravelsWithoutDinov2AndComesBackWhole) {
    const fs::path file = published("dinov2-small");
    if (!fs::exists(file)) GTEST_SKIP() << "CIRCLEDET_WEIGHTS lacks the file";
    Model model = new_model("dinov2");
    load_dinov2(model, file);
    write_model(model, "large.onnx");
    ASSERT_EQ(shell("circledet-export --model large.onnx --own-weights --out own.safetensors").status, 0);
    EXPECT_LT(fs::file_size("own.safetensors"), 10'000'000);
    const std::string join = "circledet-export --model own.safetensors --out again.onnx --backbone ";
    EXPECT_THAT(shell(join + "own.safetensors").err, HasSubstr("not the weights of facebook/dinov2-small"));
    ASSERT_EQ(shell(join + file.string()).status, 0);
    EXPECT_TRUE(read_file("again.onnx") == read_file("large.onnx"));
    EXPECT_THAT(shell("circledet-export --own-weights --out x").err, HasSubstr("holds no DINOv2"));
}

}  // namespace
}  // namespace circledet
