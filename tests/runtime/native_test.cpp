#include "runtime/native/native.hpp"

#include <future>
#include <ranges>

#include <opencv2/core.hpp>

#include "export/calibrate.hpp"
#include "fuzz_rounds.hpp"
#include "model/onnx_writer.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"
#include "runtime/open_runtime.hpp"
#include "support.hpp"
#include "zoo/architecture.hpp"
#include "zoo/builder.hpp"

namespace circledet {
namespace {

/// Weights that keep the signal's size from layer to layer, with batch norms that do something.
Model with_random_weights(const Network& network, std::uint64_t seed) {
    using Role = WeightSlot::Role;
    Model model{.info = {.classes = {"a"}, .working_size = 96}, .network = network};
    Random random({seed});
    for (const WeightSlot& slot : weight_slots(network)) {
        Tensor& tensor = model.weights[slot.name] = {slot.shape, std::vector<float>(slot.count())};
        const double reach = slot.role == Role::kernel ? 2 / std::sqrt(slot.count() / slot.shape[0]) : 0.3;
        const double middle = slot.role == Role::gain || slot.role == Role::variance ? 1 : 0;
        for (float& value : tensor.values) value = static_cast<float>(middle + random.uniform(-reach, reach));
    }
    return model;
}

/// Every kind of step, with channel counts that fill no vector, and two outputs.
Network odd_network() {
    NetworkBuilder net;
    const auto linear = [](ConvShape shape) {
        shape.activation = Activation::none;
        return shape;
    };
    int x = net.conv_norm(NetworkBuilder::image, "stem", {.channels = 7, .kernel = 5, .stride = 2});
    const int fine = net.conv_norm(net.max_pool(x, 3), "fine", linear({.channels = 21}));
    x = net.conv_norm(fine, "spread", linear({.channels = 21, .kernel = 5, .stride = 2, .groups = 21}));
    const int wide = net.conv_norm(x, "wide", {.channels = 50, .kernel = 1, .activation = Activation::relu6});
    x = net.add_relu(net.conv_norm(wide, "narrow", linear({.channels = 21, .kernel = 1})), x);
    const int coarse =
        net.conv_norm(net.max_pool(net.max_pool(x, 2), 2), "coarse", {.channels = 1, .kernel = 7});
    net.output(net.head(coarse, "first", 19), "first");
    const int deep = x;
    const int upsampled = net.upsample(deep);
    x = net.add(net.conv_norm(fine, "lateral", {.channels = 21, .kernel = 1}), upsampled);
    x = net.add_relu(net.conv_norm(x, "mix", linear({.channels = 21, .groups = 21})), fine);
    net.output(net.head(net.add(net.upsample(deep), x), "second", 3), "second");
    return net.network();
}

/// Like SSD's last levels: strides that do not divide the input, and outputs of a 3 x 3 kernel.
Network coarse_network() {
    NetworkBuilder net;
    int x = NetworkBuilder::image;
    for (int i = 0; i < 8; ++i) {
        const std::string name = std::to_string(i);
        x = net.conv_norm(x, name, {16, 3, 2, i % 2 == 1 ? 16 : 1, Activation::relu6});
        if (i >= 5) net.output(net.head(x, "head" + name, 12, 3), name);
    }
    return net.network();
}

NetworkImage scene(cv::Size size) {
    const auto pad = [](int side) { return (side + 31) / 32 * 32; };
    return {draw_discs(size, {disc(20, 20, 12), disc(size.width - 10, size.height - 15, 20, blue)}),
            {pad(size.width), pad(size.height)}};
}

std::vector<Tensor> outputs_of(const Runtime& runtime, const NetworkImage& image) {
    std::vector<Tensor> outputs;
    runtime.run(image, outputs);
    return outputs;
}

Ranges ranges_for(const Model& model) {
    return ranges_over(model, {1, [](std::size_t) { return scene({90, 70}).pixels; }}, 1);
}

/// The error, as a share of how much the maps vary.
double relative_error(const Tensor& exact, const Tensor& rounded) {
    const auto maps = static_cast<int>(exact.shape[0]);
    const cv::Mat varying = cv::Mat(exact.values, true).reshape(1, maps);
    for (int map = 0; map < maps; ++map) varying.row(map) -= cv::mean(varying.row(map));
    return cv::norm(exact.values, rounded.values) / cv::norm(varying);
}

TEST(NativeEngine, FollowsOnnxRuntimesFloatsOnEachNetworkThatItCovers) {
    std::vector<Network> networks{odd_network()};
    for (const char* backbone : {"slim", "mobilenetv4", "resnet18"})
        networks.push_back(build_network(backbone, false, {}));
    for (const Network& network : networks) {
        const Model model = with_random_weights(network, 1);
        const NetworkImage image = scene({90, 70});
        const std::vector<Tensor> exact =
            outputs_of(*open_onnxruntime(to_onnx(model), {.threads = 1}), image);
        const std::vector<Tensor> rounded = outputs_of(*open_native(model, ranges_for(model), 1), image);
        ASSERT_THAT(rounded, SizeIs(exact.size()));
        for (std::size_t i = 0; i < exact.size(); ++i) {
            ASSERT_EQ(rounded[i].shape, exact[i].shape);
            // Each layer adds about a hundredth by its weights, and as much by its bytes.
            EXPECT_LT(relative_error(exact[i], rounded[i]), 0.014 * std::sqrt(network.size()))
                << network.size() << " layers, output " << i;
        }
    }
}

TEST(NativeEngine, CoversALastPartialCellAsOnnxRuntimeDoes) {
    Model model = with_random_weights(coarse_network(), 1);
    model.info.working_size = 330;
    const NetworkImage image = scene({330, 290});
    const Ranges ranges = ranges_over(model, {1, [&](std::size_t) { return image.pixels; }}, 1);
    const std::vector<Tensor> exact = outputs_of(*open_onnxruntime(to_onnx(model), {.threads = 1}), image);
    const std::vector<Tensor> rounded = outputs_of(*open_native(model, ranges, 1), image);
    ASSERT_THAT(rounded, SizeIs(3));
    EXPECT_THAT(rounded[1].shape, ElementsAre(12, 3, 3));
    for (std::size_t i = 0; i < exact.size(); ++i) {
        ASSERT_EQ(rounded[i].shape, exact[i].shape);
        EXPECT_LT(relative_error(exact[i], rounded[i]), 0.014 * std::sqrt(model.network.size())) << i;
    }
}

TEST(NativeEngine, GivesTheSameBytesOnEveryKernelSetAndNumberOfThreads) {
    for (const Network& network :
         {odd_network(), coarse_network(), build_network("mobilenetv4", false, {})}) {
        const Model model = with_random_weights(network, 2);
        const Ranges ranges = ranges_for(model);
        // The last is large enough for the first layers to share bands.
        const std::vector<NetworkImage> images{scene({1, 1}), scene({150, 33}), scene({30, 200}),
                                               scene({500, 290})};
        const auto first = open_native(model, ranges, 1);
        std::vector<std::vector<Tensor>> expected;
        expected.reserve(images.size());
        for (const NetworkImage& image : images) expected.push_back(outputs_of(*first, image));
        int threads = 1;
        for (const native::Kernels& kernels : native::supported_kernels()) {
            const auto other = open_native(model, ranges, ++threads, kernels);
            for (const int i : {3, 0, 2, 1, 0})
                EXPECT_TRUE(outputs_of(*other, images[i]) == expected[i]) << kernels.name << ", image " << i;
        }
    }
}

TEST(NativeEngine, NoSumOverflowsWhenAllWeightsAndPixelsAreAtTheirLargest) {
    Model model = with_random_weights(odd_network(), 3);
    for (const WeightSlot& slot : weight_slots(model.network)) {
        std::vector<float>& values = model.weights.at(slot.name).values;
        if (slot.role == WeightSlot::Role::kernel)
            std::ranges::fill(values, 1.0F * slot.shape[0] / values.size());
    }
    const NetworkImage white{cv::Mat(96, 96, CV_8UC3, cv::Scalar::all(255)), {96, 96}};
    const Ranges ranges = ranges_over(model, {1, [&](std::size_t) { return white.pixels; }}, 1);
    const Tensor exact = outputs_of(*open_onnxruntime(to_onnx(model), {.threads = 1}), white).at(1);
    for (const native::Kernels& kernels : native::supported_kernels()) {
        const Tensor rounded = outputs_of(*open_native(model, ranges, 1, kernels), white).at(1);
        EXPECT_LT(cv::norm(rounded.values, exact.values, cv::NORM_RELATIVE | cv::NORM_INF), 0.02)
            << kernels.name;
    }
}

TEST(NativeEngine, CallersThatShareItGetTheirOwnResults) {
    const Model model = with_random_weights(odd_network(), 4);
    const auto runtime = open_native(model, ranges_for(model), 2);
    std::vector<std::future<bool>> callers;
    for (const int width : {40, 70, 100}) {
        const NetworkImage image = scene({width, 64});
        callers.push_back(std::async(std::launch::async, [&, image, expected = outputs_of(*runtime, image)] {
            return std::ranges::all_of(std::views::iota(0, 30),
                                       [&](int) { return outputs_of(*runtime, image) == expected; });
        }));
    }
    for (std::future<bool>& caller : callers) EXPECT_TRUE(caller.get());
}

TEST(NativeEngine, LeavesOtherNetworksToOnnxRuntime) {
    const Model model = with_random_weights(build_network("slim", true, {}), 5);
    const std::string file = with_ranges(to_onnx(model), ranges_for(model));
    EXPECT_EQ(open_runtime(file, {}).engine, Engine::onnxruntime);
    EXPECT_THAT(error_of([&] { open_runtime(file, {.engine = Engine::native}); }),
                HasSubstr("has no kernel for"));
}

TEST(NativeEngine, RefusesLayersWeightsAndRangesThatDisagree) {
    const Model sound = with_random_weights(odd_network(), 6);
    const Ranges sound_ranges = ranges_for(sound);
    const auto error_after = [&](const std::function<void(Model&, Ranges&)>& damage) {
        Model model = sound;
        Ranges ranges = sound_ranges;
        damage(model, ranges);
        return error_of([&] { open_runtime(with_ranges(to_onnx(model), ranges), {}); });
    };
    EXPECT_EQ(error_after([](Model&, Ranges&) {}), "");
    EXPECT_THAT(error_after([](Model&, Ranges& ranges) { ranges.pop_back(); }), HasSubstr("but ranges for"));
    EXPECT_THAT(error_after([](Model&, Ranges& ranges) { ranges[3].high.pop_back(); }), HasSubstr("layer 3"));
    EXPECT_THAT(error_after([](Model&, Ranges& ranges) { ranges[3].high[0] = -1; }), HasSubstr("layer 3"));
    EXPECT_THAT(error_after([](Model&, Ranges& ranges) { ranges[3].low[0] = NAN; }), HasSubstr("damaged"));
    EXPECT_THAT(error_after([](Model& model, Ranges&) { model.network[5].stride = 2; }),
                HasSubstr("layer 7 does not fit"));
    for (const char* tensor : {"fine.conv.weight", "fine.bn.bias", "fine.bn.running_var"}) {
        EXPECT_THAT(error_after([&](Model& model, Ranges&) { model.weights.at(tensor).values[2] = NAN; }),
                    HasSubstr("weights of layer 3"));
    }
}

TEST(NativeEngine, ADamagedFileRunsOrIsRefused) {
    const Model model = with_random_weights(odd_network(), 7);
    const std::string sound = with_ranges(to_onnx(model), ranges_for(model));
    const std::size_t metadata = sound.find("circledet.model");
    const NetworkImage image = scene({40, 30});
    int refused = 0;
    int ran = 0;
    for (int round = 0; round < 200 + fuzz_rounds(); ++round) {
        Random random({static_cast<std::uint64_t>(round)});
        std::string file = sound;
        for (std::size_t left = 1 + random.index(3); left > 0; --left) {
            // Mostly, another digit in the layer list or the ranges.
            const std::size_t reach = random.chance(0.7) ? 4000 : file.size() - metadata;
            const std::size_t digit = file.find_first_of("0123456789", metadata + random.index(reach));
            if (random.chance(0.7) && digit != std::string::npos) {
                file[digit] = static_cast<char>('0' + random.index(10));
            } else {
                file[random.index(file.size())] = static_cast<char>(random.index(256));
            }
        }
        const std::string error = error_of([&] {
            const OpenModel opened = open_runtime(file, {.threads = 1, .engine = Engine::native});
            const int side = (63 / opened.info.size_multiple + 1) * opened.info.size_multiple;
            outputs_of(*opened.runtime, {image.pixels, {side, side}});
        });
        ++(error.empty() ? ran : refused);
    }
    EXPECT_GT(refused, 20);
    EXPECT_GT(ran, 20);
}

}  // namespace
}  // namespace circledet
