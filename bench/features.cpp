// Times each feature as users call it, and prints a Markdown table. Its inputs are made in the working
// folder. usage: bench-features COMMANDS-FOLDER DATA-FOLDER [PART-OF-A-FEATURE'S-NAME]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <utility>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "base/random.hpp"
#include "base/stopwatch.hpp"
#include "circledet/calibration.hpp"
#include "circledet/dataset_tools.hpp"
#include "circledet/evaluate.hpp"
#include "circledet/pipeline.hpp"
#include "io/image.hpp"
#include "io/video/video_writer.hpp"

namespace circledet {
namespace {

/// A folder of `count` links to the files, in turn.
void link_files(const fs::path& folder, int count, const std::vector<fs::path>& files) {
    make_folder(folder);
    for (int i = 0; i < count; ++i) {
        const fs::path& file = files[i % files.size()];
        fs::create_symlink(fs::absolute(file), folder / fmt::format("{}{}", i, extension_of(file)));
    }
}

/// A camera that moves along the photo and back.
void write_pan(const fs::path& file, const cv::Mat& photo, int frames) {
    const auto video = create_video(file, 30, 0);
    const cv::Mat wall = resized(photo, 2880);
    for (int i = 0; i < frames; ++i)
        video->write(wall(cv::Rect(std::abs(6 * i % 1800 - 900), 500, 1920, 1080)), i / 30.0);
    video->finish();
}

/// One photo with a grid of labels, and for each a near detection and three stray ones.
void write_crowded_set(const fs::path& folder, const fs::path& photo, int objects) {
    link_files(folder, 1, {photo});
    Random random({0});
    std::string labels = "image,x,y,radius\n";
    std::string found;
    for (int i = 0; i < objects; ++i) {
        const cv::Point place(20 + 36 * (i % 80), 20 + 36 * (i / 80));
        labels += fmt::format("0.jpg,{},{},15\n", place.x, place.y);
        for (const double off : {3, 40, 40, 40}) {
            found +=
                fmt::format(R"({}{{"x":{:.2f},"y":{:.2f},"radius":15,"score":{:.4f}}})",
                            found.empty() ? "" : ",", place.x + random.uniform(-off, off),
                            place.y + random.uniform(-off, off), random.uniform(0.01, off < 10 ? 1 : 0.4));
        }
    }
    write_file(folder / "labels.csv", labels);
    write_file(folder.string() + ".jsonl", R"({"image":"0.jpg","detections":[)" + found + "]}\n");
}

void make_inputs(const fs::path& data) {
    if (fs::exists("ready")) return;
    const fs::path large = list_files(data / "photo-12mp").at(0);
    const cv::Mat pixels = read_image(large);
    const std::vector<fs::path> photos = list_files(data / "makeml/JPEGImages");
    for (std::size_t i = 0; i < photos.size(); i += 4) {
        cv::Mat square;
        cv::resize(read_image(photos[i]), square, {512, 512});
        write_file(fmt::format("squares/{}.jpg", i), encode_image(square, ".jpg", 90));
    }
    for (const int count : {100, 2000})
        link_files(fmt::format("small{}", count), count, list_files("squares"));
    for (const int count : {4, 40}) link_files(fmt::format("large{}", count), count, {large});
    for (const int count : {2, 60}) {
        for (const char* kind : {"color", "depth"})
            link_files(fmt::format("{}{}", kind, count), count, list_files(data / "rgbd-apples" / kind));
    }
    for (const int frames : {30, 300}) write_pan(fmt::format("pan{}.mp4", frames), pixels, frames);
    write_image("megapixels12.jpg", pixels);
    write_image("megapixels48.jpg", cv::repeat(pixels, 2, 2));
    for (const int objects : {500, 5000}) write_crowded_set(fmt::format("crowd{}", objects), large, objects);
    write_file("ready", "");
}

struct Feature {
    std::string name;
    std::string unit;
    std::vector<std::pair<int, std::string>> inputs;  ///< Each with its number of units.
    std::string command;                              ///< With {0} for the input.
    std::function<void(const std::string& input)> library;
};

std::vector<Feature> features(const fs::path& data) {
    const auto numbered = [](std::string_view pattern, int small, int large) {
        return std::vector{std::pair(small, fmt::format(fmt::runtime(pattern), small)),
                           std::pair(large, fmt::format(fmt::runtime(pattern), large))};
    };
    const auto detect = [](const PipelineOptions& options) {
        return [options](const std::string& input) {
            if (detect_all(shipped_model(), {input}, options).failures > 0)
                throw Error(input + ": detection failed");
        };
    };
    const fs::path camera = data / "rgbd-apples/intrinsics.json";
    const std::vector<std::pair<int, std::string>> sets{{60, data / "plantfactory"}, {779, data / "makeml"}};
    return {
        {"Start-up and a first photo",
         "photo",
         {{1, "small100/0.jpg"}},
         "detect {0}",
         [](const std::string& input) {
             static_cast<void>(Detector::load(shipped_model()).detect(read_image(input)));
         }},
        {"JPEGs of 512 × 512", "photo", numbered("small{}", 100, 2000), "detect {0}", detect({})},
        {"JPEGs of 12 megapixels", "photo", numbered("large{}", 4, 40), "detect {0}", detect({})},
        {"12 megapixels with overlays", "photo", numbered("large{}", 4, 40), "detect {0} --out out",
         detect({.out = "out"})},
        {"1080p video", "frame", numbered("pan{}.mp4", 30, 300), "detect {0}", detect({})},
        {"1080p video, `--track`", "frame", numbered("pan{}.mp4", 30, 300), "detect {0} --track",
         detect({.track = true})},
        {"1080p video, `--track --out`", "frame", numbered("pan{}.mp4", 30, 300),
         "detect {0} --track --out out", detect({.track = true, .out = "out"})},
        {"`--depth`", "photo", numbered("{}", 2, 60),
         "detect color{0} --depth depth{0} --intrinsics '" + camera.string() + "'",
         [=](const std::string& count) {
             detect({.depth = DepthSource{"depth" + count, read_intrinsics(camera)}})("color" + count);
         }},
        {"`--tile`", "megapixel", numbered("megapixels{}.jpg", 12, 48), "detect {0} --tile",
         detect({.detect = {.tile = true}})},
        {"`eval` of one crowded photo", "object", numbered("crowd{}", 500, 5000),
         "eval --data {0} --detections {0}.jsonl --threshold 0.3 --out report",
         [](const std::string& input) {
             write_report(evaluate(read_dataset(input), {.detections = {input + ".jsonl"}, .threshold = 0.3}),
                          "report");
         }},
        {"`eval` of the shipped model",
         "photo",
         {{12, sets[0].second}, {216, sets[1].second}},
         "eval --data '{0}' --any-class --out report",
         [](const std::string& input) {
             write_report(
                 evaluate(read_dataset(input), {.models = {shipped_model()}, .rule = {.any_class = true}}),
                 "report");
         }},
        {"`check`", "photo", sets, "data check '{0}'",
         [](const std::string& input) { check_dataset(read_dataset(input)); }}};
}

/// The fastest of up to five runs, which stop once they have taken a second.
double fastest_seconds(const std::function<void()>& action) {
    const Stopwatch all;
    double fastest = INFINITY;
    for (int run = 0; run < 5 && all.seconds() < 1; ++run) {
        const Stopwatch one;
        action();
        fastest = std::min(fastest, one.seconds());
    }
    return fastest;
}

void print_rows(const Feature& feature, const fs::path& commands) {
    for (const auto& [units, input] : feature.inputs) {
        const std::string line =
            fmt::format("'{}'/circledet-{} > output.txt 2> messages.txt", commands.string(),
                        fmt::format(fmt::runtime(feature.command), input));
        const double command = 1000 * fastest_seconds([&] {
                                   // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor)
                                   if (std::system(line.c_str()) != 0)
                                       throw Error(line + " failed: " + read_file("messages.txt"));
                               });
        const double library = 1000 * fastest_seconds([&] { feature.library(input); });
        fmt::print("| {} | {} {}{} | {:.0f} | {:.2f} | {:.0f} | {:.2f} |\n", feature.name, units,
                   feature.unit, units == 1 ? "" : "s", command, command / units, library, library / units);
        static_cast<void>(std::fflush(stdout));
    }
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    if (argc < 3 || argc > 4)
        throw circledet::Error("usage: bench-features COMMANDS-FOLDER DATA-FOLDER [FEATURE]");
    circledet::make_inputs(argv[2]);
    fmt::print(
        "| Feature | Input | Command, ms | each | Library, ms | each |\n| --- | --- | --: | --: | --: | --: "
        "|\n");
    for (const circledet::Feature& feature : circledet::features(argv[2])) {
        if (argc == 3 || feature.name.find(argv[3]) != std::string::npos)
            circledet::print_rows(feature, argv[1]);
    }
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
