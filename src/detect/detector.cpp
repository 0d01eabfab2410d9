#include "circledet/detector.hpp"

#include <mutex>
#include <utility>

#include <opencv2/core.hpp>

#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "detect/network_input.hpp"
#include "detect/tiles.hpp"
#include "geometry/placement.hpp"
#include "heads/head.hpp"
#include "model/model.hpp"
#include "model/onnx_reader.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {
namespace {

/// The buffers of one call.
struct Workspace {
    NetworkInput input;
    std::vector<Tensor> outputs;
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
    Engine(std::string_view file, const LoadOptions& options)
        : Engine(model_from_metadata(parse_onnx(file).metadata), file, options) {}
    Engine(Model model, std::string_view file, const LoadOptions& options)
        : info_(std::move(model.info)),
          trained_on_(std::move(model.trained_on)),
          head_(head_of(info_)),
          runtime_(open_onnxruntime(file, options)) {}

    [[nodiscard]] const ModelInfo& info() const { return info_; }
    [[nodiscard]] const std::vector<std::string>& trained_on() const { return trained_on_; }

    /// The peaks in a region of `image` seen at `size`, in the image's pixels.
    std::vector<Detection> search(const cv::Mat& image, cv::Rect region, cv::Size size,
                                  const DetectOptions& options, StageTimes& times) const {
        Workspace work = borrow();
        run(image(region), size, options.channel_order, work, times);
        const Stopwatch watch;
        auto found = decode(head_, work.outputs, {size.width, size.height},
                            options.threshold.value_or(info_.threshold));
        const cv::Point2d scale = work.input.scale();
        // The shorter side's scale carries more rounding.
        const Placement placement{scale.x, scale.y, size.width >= size.height ? scale.x : scale.y,
                                  static_cast<double>(region.x), static_cast<double>(region.y)};
        for (Detection& each : found) placement.apply(each);
        give_back(std::move(work));
        times.decode += 1000 * watch.seconds();
        return found;
    }

    cv::Mat heatmap(const cv::Mat& image, cv::Size size, ChannelOrder order) const {
        Workspace work;
        StageTimes unused;
        run(image, size, order, work, unused);
        cv::Mat odds;
        const Tensor logits = best_logits(head_, work.outputs, {size.width, size.height});
        cv::exp(-cv::Mat(logits.values).reshape(1, static_cast<int>(logits.shape[0])), odds);
        return 1 / (1 + odds);
    }

private:
    void run(const cv::Mat& image, cv::Size size, ChannelOrder order, Workspace& work,
             StageTimes& times) const {
        Stopwatch watch;
        work.input.fill(image, order, size, info_.size_multiple);
        times.resize += 1000 * watch.lap();
        runtime_->run(work.input.planes(), work.outputs);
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

    ModelInfo info_;
    std::vector<std::string> trained_on_;
    Head head_;
    std::unique_ptr<Runtime> runtime_;
    mutable std::mutex mutex_;
    mutable std::vector<Workspace> idle_;
};

Detector::Detector(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {}

Detector Detector::load(const std::filesystem::path& model, const LoadOptions& options) {
    const std::string bytes = read_model_file(model);
    return about(model, [&] { return Detector(std::make_shared<const Engine>(bytes, options)); });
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
            for (const Detection& each : engine_->search(image, tile.region, tile.size, options, spent)) {
                if (tile.answers_for(each.circle))
                    tiled.push_back({each, std::max(tile.region.width, tile.region.height)});
            }
        }
        found = without_fragments(tiled, threshold());
    } else {
        const cv::Size size = scaled_size(image.size(), options.size.value_or(working_size()));
        found = engine_->search(image, {{}, image.size()}, size, options, spent);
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

const std::vector<std::string>& Detector::trained_on() const {
    return engine_->trained_on();
}

int Detector::working_size() const {
    return engine_->info().working_size;
}

}  // namespace circledet
