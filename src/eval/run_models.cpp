#include <algorithm>

#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "dataset/read_photo.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"

namespace circledet {

std::vector<Contender> run_models(const Trial& trial, const EvalOptions& options) {
    if (options.models.empty()) return {};
    DetectOptions detect = options.detect;
    detect.threshold = std::min(lowest_score, options.threshold.value_or(1));
    std::vector<Detector> detectors;
    std::vector<Contender> contenders;
    int size = 0;
    for (const std::filesystem::path& model : options.models) {
        const Detector& detector = detectors.emplace_back(Detector::load(model, options.load));
        contenders.push_back({.name = model.string(),
                              .classes = detector.classes(),
                              .stored_threshold = detector.threshold()});
        size = std::max(size, detect.size.value_or(detector.working_size()));
    }

    std::vector<std::vector<double>> seconds(detectors.size());
    std::size_t done = 0;
    const auto run = [&](const std::vector<const Photo*>& photos, std::vector<Sample> Contender::* samples) {
        for (const Photo* photo : photos) {
            const ReducedImage image = read_photo(*photo, detect.tile ? 0 : size);
            for (std::size_t i = 0; i < detectors.size(); ++i) {
                const Stopwatch watch;
                const std::vector<Detection> found = detectors[i].detect(image.pixels, detect);
                seconds[i].push_back(watch.seconds());
                Sample& sample = (contenders[i].*samples).emplace_back(photo);
                for (const Detection& each : found) {
                    sample.predictions.push_back({.circle = image.to_original(each.circle),
                                                  .score = each.score,
                                                  .class_id = each.class_id});
                }
            }
            if (options.on_progress) options.on_progress(++done, trial.scored.size() + trial.tuning.size());
        }
    };
    run(trial.scored, &Contender::scored);
    run(trial.tuning, &Contender::tuning);
    for (std::size_t i = 0; i < detectors.size(); ++i)
        contenders[i].milliseconds_per_image = 1000 * quantile(seconds[i], 0.5);
    return contenders;
}

}  // namespace circledet
