#include "circledet/detector.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <opencv2/core.hpp>

#include "base/files.hpp"
#include "base/pool.hpp"
#include "base/stopwatch.hpp"
#include "circledet/ripeness.hpp"
#include "detect/colour_vote.hpp"
#include "detect/multi_scale.hpp"
#include "detect/network_input.hpp"
#include "detect/scales.hpp"
#include "detect/score_map.hpp"
#include "detect/tiles.hpp"
#include "geometry/placement.hpp"
#include "heads/head.hpp"
#include "model/model.hpp"
#include "runtime/open_runtime.hpp"

namespace circledet {
namespace {

/// The buffers of one call.
struct Workspace {
    NetworkInput input;
    std::vector<Tensor> outputs;
};

void check(const cv::Mat& image, const DetectOptions& options) {
    check_image(image);
    check_cuts(options.stage_cuts);
    if (options.threshold && !(*options.threshold >= 0 && *options.threshold <= 1)) {
        throw Error("threshold must be from 0 to 1, but is " + std::to_string(*options.threshold));
    }
    if (options.size && (*options.size < min_working_size || *options.size > max_working_size)) {
        throw Error("size must be from " + std::to_string(min_working_size) + " to " +
                    std::to_string(max_working_size) + ", but is " + std::to_string(*options.size));
    }
}

/// The scale is the tomato's. Classes such as "ripe" or "green tomato" are a user's own stages.
bool class_ripens(std::string name, const DetectOptions& options) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return options.ripeness.value_or(name == "tomato" || name == "tomatoes");
}

}  // namespace

class Detector::Loaded {
public:
    explicit Loaded(OpenModel model) : model_(std::move(model)), head_(head_of(model_.info)) {}

    [[nodiscard]] const ModelInfo& info() const { return model_.info; }
    [[nodiscard]] const Head& head() const { return head_; }
    [[nodiscard]] Engine engine() const { return model_.engine; }
    [[nodiscard]] const std::vector<std::string>& trained_on() const { return model_.trained_on; }

    /// The peaks in a region of `image` seen at `size`, in the image's pixels.
    std::vector<Detection> search(const cv::Mat& image, cv::Rect region, cv::Size size,
                                  const DetectOptions& options, StageTimes& times) const {
        const auto loan = workspaces_.borrow();
        Workspace& work = *loan;
        run(image(region), size, options.channel_order, work, times);
        const Stopwatch watch;
        auto found = decode(head_, work.outputs, {size.width, size.height},
                            options.threshold.value_or(info().threshold));
        const cv::Point2d scale = work.input.scale();
        // The shorter side's scale carries more rounding.
        const Placement placement{scale.x, scale.y, size.width >= size.height ? scale.x : scale.y,
                                  static_cast<double>(region.x), static_cast<double>(region.y)};
        for (Detection& each : found) placement.apply(each);
        times.decode += 1000 * watch.seconds();
        return found;
    }

    /// The peaks in all of `image`: in tiles, at several scales, or in one pass. They may still overlap.
    std::vector<Detection> search_whole(const cv::Mat& image, const DetectOptions& options, bool scales,
                                        StageTimes& times) const {
        if (options.tile) {
            constexpr int default_tile = 640;
            std::vector<TiledDetection> tiled;
            for (const Tile& tile : plan_tiles(image.size(), options.size.value_or(default_tile))) {
                for (const Detection& each : search(image, tile.region, tile.size, options, times)) {
                    if (tile.answers_for(each.circle))
                        tiled.push_back({each, std::max(tile.region.width, tile.region.height)});
                }
            }
            return without_fragments(tiled, info().threshold);
        }
        if (scales) {
            const auto in_tile = [&](const cv::Mat& pixels, const Tile& tile, double lowest) {
                return search(pixels, tile.region, tile.size,
                              {.threshold = lowest, .channel_order = options.channel_order}, times);
            };
            return search_scales(image, info(), options.threshold.value_or(info().threshold), in_tile, times);
        }
        const cv::Size size = scaled_size(image.size(), options.size.value_or(info().working_size));
        return search(image, {{}, image.size()}, size, options, times);
    }

    cv::Mat heatmap(const cv::Mat& image, cv::Size size, ChannelOrder order) const {
        Workspace work;
        StageTimes unused;
        run(image, size, order, work, unused);
        return score_map(head_, work.outputs, size);
    }

private:
    void run(const cv::Mat& image, cv::Size size, ChannelOrder order, Workspace& work,
             StageTimes& times) const {
        Stopwatch watch;
        work.input.fill(image, order, size, info().size_multiple);
        times.resize += 1000 * watch.lap();
        model_.runtime->run(work.input.image(), work.outputs);
        times.network += 1000 * watch.lap();
    }

    OpenModel model_;
    Head head_;
    mutable Pool<Workspace> workspaces_;
};

Detector::Detector(std::shared_ptr<const Loaded> loaded) : loaded_(std::move(loaded)) {}

Detector Detector::load(const std::filesystem::path& model, const LoadOptions& options) {
    const std::string bytes = read_model_file(model);
    return about(model,
                 [&] { return Detector(std::make_shared<const Loaded>(open_runtime(bytes, options))); });
}

std::vector<Detection> Detector::detect(const cv::Mat& image, const DetectOptions& options,
                                        StageTimes* times) const {
    check(image, options);
    StageTimes unused;
    StageTimes& spent = times != nullptr ? *times : unused;
    const ModelInfo& info = loaded_->info();
    const double wanted = options.threshold.value_or(threshold());
    DetectOptions search = options;
    search.threshold = info.colour_weights.empty() ? wanted : lowest_before_vote(wanted, info.class_count());
    std::vector<Detection> found = loaded_->search_whole(image, search, chooses_scales(options), spent);
    Stopwatch watch;
    found = suppress(loaded_->head(), std::move(found), info);
    if (!info.colour_weights.empty()) {
        vote_by_colour(info.colour_weights, image, options.channel_order, found);
        std::erase_if(found, [&](const Detection& each) { return each.score < wanted; });
    }
    std::erase_if(found, [&](const Detection& each) { return each.circle.radius < options.min_radius; });
    spent.decode += 1000 * watch.lap();
    if (ripens(options)) {
        measure_ripeness(image, found, options.stage_cuts, options.channel_order);
        for (Detection& each : found) {
            if (class_ripens(classes()[each.class_id], options)) continue;
            each.ripeness.reset();
            each.stage.reset();
        }
        spent.ripeness += 1000 * watch.lap();
    }
    return found;
}

cv::Mat Detector::heatmap(const cv::Mat& image, const DetectOptions& options) const {
    check(image, options);
    if (chooses_scales({.size = options.size})) {
        return heatmap_of_scales(image, loaded_->info(), [&](const cv::Mat& pixels, const Tile& tile) {
            return loaded_->heatmap(pixels(tile.region), tile.size, options.channel_order);
        });
    }
    const cv::Size size = scaled_size(image.size(), options.size.value_or(working_size()));
    return loaded_->heatmap(image, size, options.channel_order);
}

const std::vector<std::string>& Detector::classes() const {
    return loaded_->info().classes;
}

bool Detector::ripens(const DetectOptions& options) const {
    return std::ranges::any_of(classes(),
                               [&](const std::string& name) { return class_ripens(name, options); });
}

double Detector::threshold() const {
    return loaded_->info().threshold;
}

Engine Detector::engine() const {
    return loaded_->engine();
}

const std::vector<std::string>& Detector::trained_on() const {
    return loaded_->trained_on();
}

int Detector::working_size() const {
    return loaded_->info().working_size;
}

bool Detector::chooses_scales(const DetectOptions& options) const {
    return loaded_->info().multi_scale && !options.size && !options.tile;
}

int Detector::resolution_for(cv::Size image, const DetectOptions& options) const {
    const int own = std::max(image.width, image.height);
    if (options.tile || image.empty()) return own;
    if (!chooses_scales(options)) return std::min(own, options.size.value_or(working_size()));
    const std::vector<int> sizes = planned_sizes(image, working_size());
    return sizes.size() == 1 ? own : std::min(own, sizes.front());
}

}  // namespace circledet
