#include <fmt/format.h>

#include "support.hpp"

namespace circledet {
namespace {

using ::testing::ContainsRegex;
using Reproduce = InScratch;

const fs::path scripts = fs::weakly_canonical(stored("../../scripts"));

TEST_F(Reproduce, GivesBothPapersTablesFromDrawnScenesAndThenHasNothingLeftToDo) {
    ASSERT_EQ(shell("circledet-data scenes --count 14 --width 128 --height 96 --fruit 3 --out scenes").status,
              0);
    fs::create_directory("weights");
    const std::string command = fmt::format(
        "'{}/reproduce' scenes out --cpu --networks yolov4-tiny nano --seeds 2 --also scenes --weights "
        "weights "
        "--threads 1 --set size=64 schedule.batch=2 schedule.validations=1 schedule.keep_last=true --epochs "
        "1",
        scripts.string());
    const Outcome first = shell(command + " nano=2");
    ASSERT_EQ(first.status, 0) << first.err;

    const Json yolo = read_json("out/benchmark/report/metrics.json").at("results").at(0);
    const std::string benchmark = read_file("out/benchmark.md");
    EXPECT_THAT(benchmark, HasSubstr(fmt::format(
                               "| `yolov4-tiny` | random weights | 64 | 0 | 10 | {:.0f} | {:.1f} |",
                               100 * yolo["threshold"].get<double>(), 100 * yolo["val_f1"].get<double>())));
    EXPECT_THAT(benchmark, HasSubstr("| `nano` | random weights | 64 | 0 | 20 |"));
    EXPECT_THAT(benchmark, ContainsRegex("int8, mAP [^`]*`yolov4-tiny`( \\| [0-9.]+){4}"));
    EXPECT_TRUE(fs::exists("out/benchmark/report/plots/f1-threshold-val.svg"));
    EXPECT_THAT(read_file("out/comparison.md"), HasSubstr("| AP50 on scenes | AP50 on scenes |"));
    EXPECT_THAT(read_file("out/ablation.md"), ContainsRegex("Circles, with CBAM \\| [-+][0-9.]+ \\("));
    EXPECT_NE(read_file("out/ablation/seed-0/nano.onnx"), read_file("out/ablation/seed-1/nano.onnx"));

    const Outcome again = shell(command + " nano=2");
    EXPECT_EQ(again.out, first.out);
    EXPECT_THAT(again.err, Not(ContainsRegex("circledet-(train|eval|export)")));
    const Outcome longer = shell(command + " nano=3 --parts comparison");
    EXPECT_THAT(longer.err, AllOf(HasSubstr("from step 20 of its checkpoint"), HasSubstr("circledet-eval")));
    EXPECT_THAT(longer.out, HasSubstr("| `nano` | random weights | 64 | 0 | 30 |"));

    const std::string script = fmt::format("'{}/reproduce' ", scripts.string());
    EXPECT_THAT(shell(script + "weights out").err, HasSubstr("was begun on"));
    EXPECT_THAT(shell(script + "weights scenes").err, HasSubstr("holds other files"));
}

TEST_F(Reproduce, IntervalsCoverTheSeedAndThePhotos) {
    // The seeds' deviation is 2, so they give 4.303 * 2 / sqrt(3) = 4.97 either way. With the photos' 3 that
    // is 5.80.
    const Outcome outcome = shell(fmt::format(
        "cd '{}' && python3 -B -c 'from reproduction.figures import over_seeds; photos = [(0.01, 0.07)] * 3; "
        "print(over_seeds([0.50, 0.52, 0.54], photos)); print(over_seeds([0.02, 0.04, 0.06], photos, "
        "\"+\"))'",
        scripts.string()));
    EXPECT_EQ(outcome.out, "52.0 (46.2 to 57.8)\n+4.0 (-1.8 to +9.8): inconclusive\n");
}

}  // namespace
}  // namespace circledet
