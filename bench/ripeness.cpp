// Scores the stages of the fruit that a model finds against a set's ripeness classes.
// usage: bench-ripeness MODEL SET SPLIT GREEN TURNING RIPE    the last three are class names; - for none

#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"
#include "circledet/image.hpp"
#include "eval/matching.hpp"

namespace circledet {
namespace {

constexpr std::size_t stages = all_stages.size();

void measure(const Detector& detector, const Dataset& dataset, const std::string& split,
             const std::array<std::string, stages>& classes) {
    std::vector<Sample> samples;
    StageTimes times;
    for (const Photo& photo : dataset.photos) {
        if (photo.split == split)
            samples.push_back({&photo, detector.detect(read_image(photo.file), {}, &times)});
    }
    std::array<std::array<int, stages + 1>, stages> confusion{};  // The last column is for no stage.
    for (const Verdict& verdict : match(samples, 1, {.any_class = true}).verdicts) {
        if (verdict.label < 0) continue;
        const auto& [photo, predictions] = samples[verdict.sample];
        const std::string& name = dataset.classes[photo->labels[verdict.label].class_id];
        const std::size_t truth = std::ranges::find(classes, name) - classes.begin();
        if (truth == stages) throw Error("the class " + name + " was given no stage");
        const std::optional<RipenessStage> stage = predictions[verdict.prediction].stage;
        ++confusion[truth][stage ? static_cast<std::size_t>(*stage) : stages];
    }
    // A set without a middle class only tells whether a fruit has left green.
    const bool two_classes = classes[1] == "-";
    double recalls = 0;
    int all_right = 0;
    int all = 0;
    for (std::size_t i = 0; i < stages; ++i) {
        if (classes[i] == "-") continue;
        const auto [green, turning, ripe, none] = confusion[i];
        const int found = green + turning + ripe + none;
        const int right = two_classes && i > 0 ? turning + ripe : confusion[i][i];
        fmt::print("{:>16}: {:4} green {:4} turning {:4} ripe; recall {:.1f}%\n", classes[i], green, turning,
                   ripe, 100 * ratio(right, found));
        recalls += ratio(right, found);
        all_right += right;
        all += found;
    }
    fmt::print("mean recall {:.1f}%; right for {:.1f}% of {} fruit; ripeness adds {:.1f}% to the time\n",
               100 * recalls / (two_classes ? 2 : 3), 100 * ratio(all_right, all), all,
               100 * ratio(times.ripeness, times.resize + times.network + times.decode));
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    if (argc != 7) throw circledet::Error("usage: bench-ripeness MODEL SET SPLIT GREEN TURNING RIPE");
    circledet::measure(circledet::Detector::load(argv[1], {.threads = 1}), circledet::read_dataset(argv[2]),
                       argv[3], {argv[4], argv[5], argv[6]});
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
