#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "dataset/read_photo.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"
#include "eval/reduced_search.hpp"

namespace circledet {

std::vector<Contender> run_models(const Trial& trial, const EvalOptions& options) {
    std::vector<NamedDetector> models;
    models.reserve(options.models.size() + options.detectors.size());
    for (const std::filesystem::path& file : options.models)
        models.push_back({file.string(), Detector::load(file, options.load)});
    models.insert(models.end(), options.detectors.begin(), options.detectors.end());
    if (models.empty()) return {};
    DetectOptions detect = options.detect;
    detect.threshold = std::min(lowest_score, options.threshold.value_or(1));
    std::vector<Contender> contenders;
    contenders.reserve(models.size());
    for (const auto& [name, detector] : models)
        contenders.push_back(
            {.name = name, .classes = detector.classes(), .stored_threshold = detector.threshold()});

    std::vector<std::vector<double>> seconds(models.size());
    std::size_t done = 0;
    const auto run = [&](const std::vector<const Photo*>& photos, std::vector<Sample> Contender::* samples) {
        for (const Photo* photo : photos) {
            // Each model gets the photo as it would alone, so only those of one size share a decoding.
            std::map<int, ReducedImage> decoded;
            for (std::size_t i = 0; i < models.size(); ++i) {
                const int side = models[i].detector.resolution_for({photo->width, photo->height}, detect);
                if (!decoded.contains(side)) decoded.emplace(side, read_photo(*photo, side));
                const Stopwatch watch;
                (contenders[i].*samples)
                    .push_back({photo, detect_in(decoded.at(side), models[i].detector, detect)});
                seconds[i].push_back(watch.seconds());
            }
            if (options.on_progress) options.on_progress(++done, trial.scored.size() + trial.tuning.size());
        }
    };
    run(trial.scored, &Contender::scored);
    run(trial.tuning, &Contender::tuning);
    for (std::size_t i = 0; i < models.size(); ++i)
        contenders[i].milliseconds_per_image = 1000 * quantile(seconds[i], 0.5);
    return contenders;
}

}  // namespace circledet
