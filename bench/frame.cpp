// Times Detector::detect on a frame of 512 x 512, in milliseconds.
// usage: bench-frame table PHOTO MODEL INT8-MODEL PEER-MS [BACKBONE...]   each engine in turns, and the CPU's
// peak
//        bench-frame spread PHOTO MODEL THREADS PAUSE-MS                  p50 and p99, with a pause between
//        frames bench-frame load PHOTO MODEL                                     Detector::load and the first
//        frame

#include <span>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "circledet/detector.hpp"
#include "export/calibrate.hpp"
#include "hold_to_avx2.hpp"
#include "io/image.hpp"
#include "model/onnx_writer.hpp"
#include "report/page.hpp"
#include "runtime/native/native.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

constexpr int side = 512;

cv::Mat resized(const cv::Mat& photo, cv::Size size = {side, side}) {
    cv::Mat image;
    cv::resize(photo, image, size);
    return image;
}

/// Two operations for each multiply-add of the convolutions.
double gigaoperations(const Network& network, cv::Size input) {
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

struct Subject {
    std::string name;
    Detector detector;
    cv::Mat image;
    DetectOptions detect;
    double work = 0;  ///< Of one pass.
    std::vector<double> whole;
    std::vector<StageTimes> stages;

    Subject(std::string name, const fs::path& model, cv::Mat image, const LoadOptions& options = {},
            const DetectOptions& detect = {.size = side})
        : name(std::move(name)),
          detector(Detector::load(model, options)),
          image(std::move(image)),
          detect(detect),
          work(gigaoperations(read_model_metadata(model).network,
                              {side, side * this->image.rows / this->image.cols})) {}

    void run() {
        StageTimes& times = stages.emplace_back();
        const Stopwatch watch;
        static_cast<void>(detector.detect(image, detect, &times));
        whole.push_back(1000 * watch.seconds());
    }

    [[nodiscard]] double median(double StageTimes::* stage) const {
        std::vector<double> values(stages.size());
        std::ranges::transform(stages, values.begin(), [&](const StageTimes& times) { return times.*stage; });
        return quantile(values, 0.5);
    }
};

/// Speed does not depend on the weights, so networks that have none stored get random ones.
Subject untrained(const std::string& backbone, const cv::Mat& image) {
    Model model;
    model.info.classes = {"a"};
    if (backbone == "dla34") model.info.encoding.kind = "paper";
    const Head head = head_of(model.info);
    model.network = build_network(backbone, backbone == "dla34", head);
    model.weights = initial_weights(model.network, head, 0);
    std::string bytes = to_onnx(model);
    const bool native = native_obstacle(model).empty();
    if (native) bytes = with_ranges(bytes, calibrate(model, {1, [&](std::size_t) { return image; }}, 0));
    const fs::path file = "untrained.onnx";
    write_file(file, bytes);
    Subject subject(backbone + (native ? ", native" : ", ONNX Runtime fp32"), file, image);
    fs::remove(file);
    return subject;
}

/// What all cores do together in the innermost loop alone, in billions of operations a second.
double peak(const native::Kernels& kernels) {
    std::vector<double> rates(cv::getNumberOfCPUs());
    std::vector<std::jthread> threads;
    threads.reserve(rates.size());
    for (double& rate : rates) {
        threads.emplace_back([&] {
            const Stopwatch watch;
            double products = 0;
            while (watch.seconds() < 0.05) products += kernels.multiply_only(1000);
            rate = 2e-9 * products / watch.seconds();
        });
    }
    threads.clear();
    return cv::sum(rates)[0];
}

void print_table(const cv::Mat& photo, std::span<const std::string> args) {
    const native::Kernels kernels = chosen_kernels();
    const bool held = kernels.name == "avx2" && native::supported_kernels()[0].name != "avx2";
    if (held && !hold_to_avx2()) fmt::print("ONNX Runtime cannot be held to AVX2 on this system.\n");
    const cv::Mat image = resized(photo);
    std::vector<Subject> subjects{{"default", args[0], image, {}, {}},
                                  {"one pass", args[0], image},
                                  {"ONNX Runtime int8", args[1], image},
                                  {"ONNX Runtime fp32", args[0], image, {.engine = Engine::onnxruntime}},
                                  {"one pass, one thread", args[0], image, {.threads = 1}},
                                  {"one pass, 1280 x 720", args[0], resized(photo, {1280, 720})}};
    for (const std::string& backbone : args.subspan(3)) subjects.push_back(untrained(backbone, image));

    // Each takes a short turn in each round, so that all meet the same spells of a busy machine.
    std::vector<double> peaks;
    for (int round = 0; round < 12; ++round) {
        peaks.push_back(peak(kernels));
        for (Subject& subject : subjects) {
            static_cast<void>(subject.detector.detect(subject.image, subject.detect));
            for (const Stopwatch turn; turn.seconds() < 0.1;) subject.run();
        }
    }

    Table table{{"512 x 512, ms", "p50", "p99", "x peer", "resize", "network", "decode", "GOP", "GOP/s"}};
    const auto fixed = [](double value) { return fmt::format("{:.2f}", value); };
    for (const Subject& each : subjects) {
        const double network = each.median(&StageTimes::network);
        table.push_back({each.name, fixed(quantile(each.whole, 0.5)), fixed(quantile(each.whole, 0.99)),
                         fixed(std::stod(args[2]) / quantile(each.whole, 0.5)),
                         fixed(each.median(&StageTimes::resize)), fixed(network),
                         fixed(each.median(&StageTimes::decode)), fixed(each.work),
                         fmt::format("{:.0f}", 1000 * each.work / network)});
    }
    const double network = subjects[1].median(&StageTimes::network);
    fmt::print(
        "{}The native engine is {:.2f} x as fast as ONNX Runtime's int8. It reaches {:.0f}% of the {} "
        "peak of {:.0f} GOP/s.\n",
        to_plain_text(table), subjects[2].median(&StageTimes::network) / network,
        1e5 * subjects[1].work / network / quantile(peaks, 0.5), kernels.name, quantile(peaks, 0.5));
}

void print_spread(const cv::Mat& photo, std::span<const std::string> args) {
    Subject subject("", args[0], resized(photo), {.threads = std::stoi(args[1])}, {});
    for (const Stopwatch watch; watch.seconds() < 6;) {
        subject.run();
        std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(args[2])));
    }
    fmt::print("{:.2f} {:.2f}\n", quantile(subject.whole, 0.5), quantile(subject.whole, 0.99));
}

void print_load(const cv::Mat& photo, const fs::path& model) {
    const cv::Mat image = resized(photo);
    const Stopwatch watch;
    const Detector detector = Detector::load(model);
    static_cast<void>(detector.detect(image));
    fmt::print("{:.1f}\n", 1000 * watch.seconds());
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    using namespace circledet;
    const std::vector<std::string> args(argv + 1, argv + argc);
    // Or the workers of OpenCV would still spin, after the resize here, when the timing begins.
    cv::setNumThreads(1);
    const cv::Mat photo = read_image(args.at(1));
    const auto rest = std::span(args).subspan(2);
    if (args[0] == "table" && rest.size() >= 3) {
        print_table(photo, rest);
    } else if (args[0] == "spread" && rest.size() == 3) {
        print_spread(photo, rest);
    } else if (args[0] == "load" && rest.size() == 1) {
        print_load(photo, rest[0]);
    } else {
        throw Error("the usage is at the top of bench/frame.cpp\n");
    }
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
