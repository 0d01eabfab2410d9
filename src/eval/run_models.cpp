#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "dataset/read_photo.hpp"
#include "eval/contender.hpp"
#include "eval/curves.hpp"
#include "eval/reduced_search.hpp"

namespace circledet {
namespace {

/// One photo, for each model.
using Decodings = std::vector<ReducedImage>;

/// Each model gets the photo as it would alone, so only those of one size share a decoding.
Decodings decode_for(const std::vector<NamedDetector>& models, const DetectOptions& options,
                     const Photo& photo) {
    std::map<int, ReducedImage> by_side;
    Decodings images;
    for (const auto& [name, detector] : models) {
        const int side = detector.resolution_for({photo.width, photo.height}, options);
        if (!by_side.contains(side)) by_side.emplace(side, read_photo(photo, side));
        images.push_back(by_side.at(side));
    }
    return images;
}

}  // namespace

std::vector<Contender> run_models(const Trial& trial, const EvalOptions& options) {
    std::vector<NamedDetector> models;
    models.reserve(options.models.size() + options.detectors.size());
    for (const std::filesystem::path& file : options.models)
        models.push_back({file.string(), Detector::load(file, options.load)});
    models.insert(models.end(), options.detectors.begin(), options.detectors.end());
    if (models.empty()) return {};
    DetectOptions detect = options.detect;
    detect.ripeness = false;
    detect.threshold = std::min(lowest_score, options.threshold.value_or(1));
    std::vector<Contender> contenders;
    contenders.reserve(models.size());
    for (const auto& [name, detector] : models)
        contenders.push_back(
            {.name = name, .classes = detector.classes(), .stored_threshold = detector.threshold()});

    std::vector<std::vector<double>> seconds(models.size());
    std::size_t done = 0;
    // Photos are decoded side by side, a few at a time. The models then have all cores, as their times
    // assume.
    const std::size_t batch = detect.tile ? 1 : 2 * cv::getNumThreads();
    const auto run = [&](const std::vector<const Photo*>& photos, std::vector<Sample> Contender::* samples) {
        for (std::size_t first = 0; first < photos.size(); first += batch) {
            std::vector<Decodings> decoded(std::min(batch, photos.size() - first));
            for_each_index(decoded.size(), [&](std::size_t p) {
                decoded[p] = decode_for(models, detect, *photos[first + p]);
            });
            for (std::size_t p = 0; p < decoded.size(); ++p) {
                for (std::size_t i = 0; i < models.size(); ++i) {
                    const Stopwatch watch;
                    (contenders[i].*samples)
                        .push_back({photos[first + p], detect_in(decoded[p][i], models[i].detector, detect)});
                    seconds[i].push_back(watch.seconds());
                }
                if (options.on_progress)
                    options.on_progress(++done, trial.scored.size() + trial.tuning.size());
            }
        }
    };
    run(trial.scored, &Contender::scored);
    run(trial.tuning, &Contender::tuning);
    for (std::size_t i = 0; i < models.size(); ++i)
        contenders[i].milliseconds_per_image = 1000 * quantile(seconds[i], 0.5);
    return contenders;
}

}  // namespace circledet
