// Times one frame: the peer's network alone, and the whole of Detector::detect, in turns.
// usage: bench-frame PEER.onnx                           prints the peer's median, in milliseconds
//        bench-frame PHOTO PEER.onnx PEER-INT8.onnx MODEL INT8-MODEL [BACKBONE...]

#include <functional>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "io/image.hpp"
#include "model/onnx_writer.hpp"
#include "report/page.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"
#include "zoo/architecture.hpp"
#include "zoo/builder.hpp"

namespace circledet {
namespace {

constexpr int side = 512;

struct Subject {
    std::string name;
    std::function<void(StageTimes&)> run;
    double gflop = 0;
    std::size_t peer = 0;  ///< The index of the subject that it is held against.
    std::vector<double> whole;
    std::vector<StageTimes> stages;

    [[nodiscard]] double median(double StageTimes::* stage) const {
        std::vector<double> values(stages.size());
        std::ranges::transform(stages, values.begin(), [&](const StageTimes& times) { return times.*stage; });
        return quantile(values, 0.5);
    }
};

/// Two operations for each multiply-add of the convolutions.
double gflop_of(const Network& network, cv::Size input) {
    std::vector<double> pixels{1.0 * input.area()};
    double total = 0;
    for (const Layer& layer : std::span(network).subspan(1)) {
        const double before = pixels[layer.inputs[0]];
        const double scale = layer.stride * layer.stride;
        const bool global = layer.op == Op::global_mean || layer.op == Op::global_max;
        pixels.push_back(layer.op == Op::upsample || layer.op == Op::deconv ? before * scale
                                                                            : before / scale);
        if (global) pixels.back() = 1;
        if (layer.name.empty()) continue;
        total += 2 * std::min(before, pixels.back()) * layer.channels * network[layer.inputs[0]].channels /
                 layer.groups * layer.kernel * layer.kernel;
    }
    return total / 1e9;
}

Subject peer(const std::string& name, const fs::path& file) {
    cv::Mat input(3 * side, side, CV_32F);
    cv::randu(input, 0, 1);
    return {name, [runtime = std::shared_ptr(open_onnxruntime(read_file(file), {})), input,
                   outputs = std::vector<Tensor>()](StageTimes&) mutable { runtime->run(input, outputs); }};
}

Subject ours(const std::string& name, const fs::path& file, const cv::Mat& photo, cv::Size size,
             std::size_t peer) {
    cv::Mat image;
    cv::resize(photo, image, size);
    const auto run = [detector = Detector::load(file), image](StageTimes& times) {
        static_cast<void>(detector.detect(image, {.size = side}, &times));
    };
    return {name, run, gflop_of(read_model(file).network, {side, side * size.height / size.width}), peer};
}

/// Speed does not depend on the weights, so networks that have none stored get random ones.
Subject untrained(const std::string& name, const Network& network, const Encoding& encoding,
                  const cv::Mat& photo) {
    const fs::path file = "untrained.onnx";
    write_model({.info = {.classes = {"a"}, .encoding = encoding},
                 .network = network,
                 .weights = initial_weights(network, make_head(encoding, 1), 0)},
                file);
    Subject subject = ours(name, file, photo, {side, side}, 0);
    fs::remove(file);
    return subject;
}

/// What the CPU can do: nearly all of this network is one convolution of 256 to 256 channels.
Network large_convolution() {
    NetworkBuilder net;
    const int wide = net.conv_norm(NetworkBuilder::image, "in", {.channels = 256, .kernel = 1, .stride = 4});
    net.output(net.head(net.conv_norm(wide, "large", {.channels = 256}), "head", 4));
    return net.network();
}

/// Each takes a short turn in each round, so that all meet the same spells of a busy machine.
void measure(std::vector<Subject>& subjects, int rounds) {
    for (int round = 0; round < rounds; ++round) {
        for (Subject& subject : subjects) {
            StageTimes warm_up;
            subject.run(warm_up);
            const Stopwatch turn;
            do {
                const Stopwatch watch;
                subject.run(subject.stages.emplace_back());
                subject.whole.push_back(1000 * watch.seconds());
            } while (turn.seconds() < 0.1);
        }
    }
}

void compare(const std::vector<std::string>& args) {
    const cv::Mat photo = read_image(args.at(0));
    std::vector<Subject> subjects{
        peer("peer fp32, network only", args.at(1)), peer("peer int8, network only", args.at(2)),
        ours("fp32", args.at(3), photo, {side, side}, 0), ours("int8", args.at(4), photo, {side, side}, 1),
        ours("fp32, 1280 x 720", args.at(3), photo, {1280, 720}, 0)};
    for (const std::string& backbone : std::span(args).subspan(5)) {
        const Encoding encoding{.kind = backbone == "dla34" ? "paper" : "dense"};
        subjects.push_back(untrained(
            backbone, build_network(backbone, backbone == "dla34", make_head(encoding, 1)), encoding, photo));
    }
    subjects.push_back(untrained("one large convolution", large_convolution(), {}, photo));
    subjects.push_back({"reading the photo", [&](StageTimes&) { read_reduced(args[0], side); }});
    measure(subjects, 15);

    Table table{{"512 x 512, ms", "p50", "p99", "x peer", "resize", "network", "decode", "GFLOP", "GFLOP/s"}};
    const auto fixed = [](double value) { return fmt::format("{:.2f}", value); };
    for (const Subject& each : subjects) {
        auto& row = table.emplace_back(
            std::vector{each.name, fixed(quantile(each.whole, 0.5)), fixed(quantile(each.whole, 0.99))});
        if (each.gflop == 0) continue;
        const double network = each.median(&StageTimes::network);
        row.insert(row.end(), {fixed(quantile(subjects[each.peer].whole, 0.5) / quantile(each.whole, 0.5)),
                               fixed(each.median(&StageTimes::resize)), fixed(network),
                               fixed(each.median(&StageTimes::decode)), fixed(each.gflop),
                               fmt::format("{:.0f}", 1000 * each.gflop / network)});
    }
    fmt::print("{}", to_plain_text(table));
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    using namespace circledet;
    if (argc == 2) {
        std::vector<Subject> alone{peer("", argv[1])};
        measure(alone, 10);
        fmt::print("{:.2f}\n", quantile(alone[0].whole, 0.5));
    } else {
        compare({argv + 1, argv + argc});
    }
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
