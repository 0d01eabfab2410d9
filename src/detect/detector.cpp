#include "circledet/detector.hpp"

#include <mutex>
#include <utility>

#include <opencv2/core.hpp>

#include "base/stopwatch.hpp"
#include "detect/network_input.hpp"
#include "detect/tiles.hpp"
#include "heads/decode.hpp"
#include "model/model_info.hpp"
#include "runtime/onnxruntime/session.hpp"

namespace circledet {
namespace {

/// The buffers of one call.
struct Workspace {
    NetworkInput input;
    cv::Mat maps;
    cv::Mat scratch;
};

void check(const cv::Mat& image, const DetectOptions& options) {
    check_image(image);
    if (options.threshold && !(*options.threshold >= 0 && *options.threshold <= 1)) {
        throw Error("threshold must be from 0 to 1, but is " + std::to_string(*options.threshold));
    }
    if (options.size && (*options.size < min_working_size || *options.size > max_working_size)) {
        throw Error("size must be from " + std::to_string(min_working_size) + " to " +
                    std::to_string(max_working_size) + ", but is " + std::to_string(*options.size));
    }
}

}  // namespace

class Detector::Engine {
public:
    Engine(const std::filesystem::path& file, const LoadOptions& options)
        : session_(file, options), info_(parse_model_info(session_.metadata(model_info_key))) {}

    [[nodiscard]] const ModelInfo& info() const { return info_; }

    /// The peaks in `image` seen at `size`, in the image's pixels.
    std::vector<Detection> search(const cv::Mat& image, cv::Size size, const DetectOptions& options,
                                  StageTimes& times) const {
        Workspace work = borrow();
        run(image, size, options.channel_order, work, times);
        const Stopwatch watch;
        auto found =
            decode(work.maps, info_, size, options.threshold.value_or(info_.threshold), work.scratch);
        const cv::Point2d scale = work.input.scale();
        // The shorter side's scale carries more rounding.
        const double radius_scale = size.width >= size.height ? scale.x : scale.y;
        for (Detection& each : found) {
            each.circle = {each.circle.x * scale.x, each.circle.y * scale.y,
                           each.circle.radius * radius_scale};
        }
        give_back(std::move(work));
        times.decode += 1000 * watch.seconds();
        return found;
    }

    cv::Mat heatmap(const cv::Mat& image, cv::Size size, ChannelOrder order) const {
        Workspace work;
        StageTimes unused;
        run(image, size, order, work, unused);
        cv::Mat odds;
        cv::exp(-best_logits(work.maps, info_, size, work.scratch), odds);
        return 1 / (1 + odds);
    }

private:
    void run(const cv::Mat& image, cv::Size size, ChannelOrder order, Workspace& work,
             StageTimes& times) const {
        Stopwatch watch;
        work.input.fill(image, order, size, info_.size_multiple);
        times.resize += 1000 * watch.lap();
        const cv::Size cells = work.input.padded_size() / info_.encoding.stride;
        const int channels = info_.encoding.channels(info_.class_count());
        work.maps.create(channels * cells.height, cells.width, CV_32F);
        session_.run(work.input.planes(), work.maps, channels);
        times.network += 1000 * watch.lap();
    }

    // Workspaces are pooled, not thread-local: there are never more than calls that ran at the same time.
    Workspace borrow() const {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) return {};
        Workspace work = std::move(idle_.back());
        idle_.pop_back();
        return work;
    }

    void give_back(Workspace work) const {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(work));
    }

    Session session_;
    ModelInfo info_;
    mutable std::mutex mutex_;
    mutable std::vector<Workspace> idle_;
};

Detector::Detector(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {}

Detector Detector::load(const std::filesystem::path& model, const LoadOptions& options) {
    try {
        return Detector(std::make_shared<const Engine>(model, options));
    } catch (const Error& error) {
        throw Error(model.string() + ": " + error.what());
    }
}

std::vector<Detection> Detector::detect(const cv::Mat& image, const DetectOptions& options,
                                        StageTimes* times) const {
    check(image, options);
    StageTimes unused;
    StageTimes& spent = times != nullptr ? *times : unused;
    std::vector<Detection> found;
    if (options.tile) {
        constexpr int default_tile = 640;
        std::vector<TiledDetection> tiled;
        for (const Tile& tile : plan_tiles(image.size(), options.size.value_or(default_tile))) {
            for (Detection each : engine_->search(image(tile.region), tile.size, options, spent)) {
                each.circle.x += tile.region.x;
                each.circle.y += tile.region.y;
                if (tile.answers_for(each.circle))
                    tiled.push_back({each, std::max(tile.region.width, tile.region.height)});
            }
        }
        found = without_fragments(tiled, threshold());
    } else {
        const cv::Size size = scaled_size(image.size(), options.size.value_or(working_size()));
        found = engine_->search(image, size, options, spent);
    }
    const Stopwatch watch;
    found = suppress(std::move(found), engine_->info().suppression_iou);
    std::erase_if(found, [&](const Detection& each) { return each.circle.radius < options.min_radius; });
    spent.decode += 1000 * watch.seconds();
    return found;
}

cv::Mat Detector::heatmap(const cv::Mat& image, const DetectOptions& options) const {
    check(image, options);
    const cv::Size size = scaled_size(image.size(), options.size.value_or(working_size()));
    return engine_->heatmap(image, size, options.channel_order);
}

const std::vector<std::string>& Detector::classes() const {
    return engine_->info().classes;
}

double Detector::threshold() const {
    return engine_->info().threshold;
}

int Detector::working_size() const {
    return engine_->info().working_size;
}

}  // namespace circledet
