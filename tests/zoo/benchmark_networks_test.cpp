// The counts are those of the layers in TensorFlow's Object Detection API and in Darknet.

#include <cstring>

#include <opencv2/core.hpp>

#include "features.hpp"
#include "heads/change_classes.hpp"
#include "support.hpp"
#include "zoo/timm.hpp"

namespace circledet {
namespace {

TEST(BenchmarkNetworks, HaveTheOriginalsParameterCounts) {
    struct Counts {
        const char* backbone;
        std::int64_t in_backbone;
        std::int64_t for_one_class;
        int released_classes;
        std::int64_t as_released;
    };
    for (const Counts& counts : {Counts{"mobilenetv2", 2'223'872, 3'762'310, 90, 16'837'567},
                                 {"inceptionv2", 10'163'288, 13'185'310, 90, 25'030'231},
                                 {"resnet50", 23'508'032, 31'609'700, 90, 32'840'570},
                                 {"resnet101", 42'500'160, 48'890'468, 601, 57'188'468},
                                 {"csp-tiny", 3'629'728, 5'874'116, 80, 6'056'606}}) {
        SCOPED_TRACE(counts.backbone);
        const auto network_for = [&](int classes) {
            return build_network(counts.backbone, false, make_head(encoding_for(counts.backbone), classes));
        };
        const Network network = network_for(1);
        std::int64_t in_backbone = 0;
        for (const WeightSlot& slot : weight_slots(network))
            in_backbone += slot.learned() && network[slot.layer].stage > 0 ? slot.count() : 0;
        EXPECT_EQ(in_backbone, counts.in_backbone);
        EXPECT_EQ(parameter_count(network), counts.for_one_class);
        EXPECT_EQ(parameter_count(network_for(counts.released_classes)), counts.as_released);
    }
}

TEST(BenchmarkNetworks, RefuseAHeadThatDoesNotSuitThem) {
    const auto refusal = [](const char* backbone, const Head& head, bool attention = false) {
        return error_of([&] { build_network(backbone, attention, head); });
    };
    EXPECT_THAT(refusal("slim", SsdHead{}), HasSubstr("must be mobilenetv2 or inceptionv2"));
    EXPECT_THAT(refusal("resnet50", DenseHead{}), HasSubstr("network.backbone must be one of"));
    EXPECT_THAT(refusal("slim", DenseHead{.stride = 8}), HasSubstr("network.stride must be 4"));
    EXPECT_THAT(refusal("resnet50", RetinaHead{.stride = 5}), HasSubstr("network.stride"));
    EXPECT_THAT(refusal("csp-tiny", YoloHead{.outline = Outline::circle}), HasSubstr("must be box"));
    EXPECT_THAT(refusal("csp-tiny", YoloHead{}, true), HasSubstr("network.attention"));
}

TEST(BenchmarkNetworks, TakeOtherClassesAndKeepWhatTheyKnow) {
    for (const auto& [backbone, layer, first] : {std::tuple{"mobilenetv2", "head.classes5", 1},
                                                 {"resnet50", "head.classes", 1},
                                                 {"csp-tiny", "layer36", 5}}) {
        Model model = new_model(backbone);
        // The second anchor's one class.
        model.weights.at(std::string(layer) + ".bias").values[(first + 1) + first] = 7;
        change_classes(model, {"new", "a"});
        const Network expected = build_network(backbone, false, head_of(model.info));
        EXPECT_TRUE(std::ranges::equal(model.network, expected, {}, &Layer::channels, &Layer::channels))
            << backbone;
        EXPECT_EQ(error_of([&] { check_network(model.network, model.weights); }), "");
        EXPECT_EQ(model.weights.at(std::string(layer) + ".bias").values[(first + 2) + first + 1], 7)
            << backbone;
    }
}

using Darknet = InScratch;

/// A .weights file of so many bytes. Its values fit any place: all are above 0.
std::string darknet_file(std::size_t bytes) {
    std::vector<float> values(bytes / sizeof(float));
    for (std::size_t i = 5; i < values.size(); ++i) values[i] = static_cast<float>(i - 4);
    const std::array version{0, 2, 5};
    std::memcpy(values.data(), version.data(), sizeof version);
    return {reinterpret_cast<const char*>(values.data()), bytes};
}

TEST_F(Darknet, FilesOfThePublishedSizesGiveTheLayersBeforeTheFirstOutput) {
    const Model fresh = new_model("csp-tiny");
    for (const std::size_t bytes : {19'789'716, 23'521'316, 24'251'276}) {
        Model model = fresh;
        write_file("w", darknet_file(bytes));
        load_backbone(model, "w");
        // The values count from 1. The first layer has 32 filters of 27 taps.
        const auto first = [&](const char* name) { return model.weights.at(name).values.front(); };
        EXPECT_EQ(first("layer0.bn.bias"), 1);
        EXPECT_EQ(first("layer0.bn.weight"), 33);
        EXPECT_EQ(first("layer0.bn.running_var"), 97);
        EXPECT_EQ(first("layer1.bn.running_mean"), 1 + 32 * (4 + 27) + 2 * 64);
        EXPECT_EQ(model.weights.at("layer28.conv.weight").values.back(), (19'789'716 - 20) / 4);
        EXPECT_EQ(model.weights.at("layer29.weight"), fresh.weights.at("layer29.weight"));
        // Darknet divides the pixels by 255, so it sees 0.2 here. The first filter's taps are 129 to 155.
        const double expected = 1 + 33 * (0.2 * 27 * 142 - 65) / std::sqrt(97);
        EXPECT_NEAR(last_result(model, &Layer::stage, 1, cv::Mat3b(32, 32, {51, 51, 51})).values[17],
                    expected, 0.01);
    }
}

TEST_F(Darknet, FilesOfAnotherSizeOrWithDamagedValuesAreRefused) {
    Model model = new_model("csp-tiny");
    for (const std::size_t bytes : {20, 19'789'712, 24'251'280}) {
        write_file("w", darknet_file(bytes));
        EXPECT_THAT(error_of([&] { load_backbone(model, "w"); }), HasSubstr("neither Darknet's"));
    }
    write_file("w", darknet_file(19'789'716).replace(4000, 4, 4, '\xff'));
    EXPECT_THAT(error_of([&] { load_backbone(model, "w"); }), HasSubstr("layer1.bn.bias are damaged"));
}

}  // namespace
}  // namespace circledet
