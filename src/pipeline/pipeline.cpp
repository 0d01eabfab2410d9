#include "circledet/pipeline.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <opencv2/core/utility.hpp>

#include "base/files.hpp"
#include "circledet/calibration.hpp"
#include "circledet/tracker.hpp"
#include "circledet/video.hpp"
#include "io/image.hpp"
#include "io/video/video_writer.hpp"
#include "pipeline/annotate.hpp"
#include "pipeline/in_order.hpp"
#include "pipeline/photo_walk.hpp"
#include "pipeline/result_tables.hpp"
#include "report/overlay.hpp"

namespace circledet {
namespace {

/// One photo or frame on its way through.
struct Job {
    ImageResult result;
    ReducedImage image;
    cv::Mat heat;  ///< A frame with its heatmap.
    std::string error;
};

/// The number of photos, or 0 if that cannot be known ahead.
std::size_t count_photos(const std::vector<std::string>& inputs) {
    if (std::ranges::find(inputs, "-") != inputs.end()) return 0;
    std::size_t count = 0;
    for (PhotoWalk walk(inputs); walk.next();) ++count;
    return count;
}

/// Images side by side on one thread each get more done than one at a time on all threads. That is for a lone
/// image, a camera, whose delay matters, and tiles, where each photo in flight takes much memory.
int count_workers(const std::vector<std::string>& inputs, const PipelineOptions& options) {
    std::error_code ignored;
    const bool lone_photo =
        inputs.size() == 1 && !is_video(inputs[0]) && fs::is_regular_file(inputs[0], ignored);
    const auto live = [&](const std::string& input) {
        return is_video(input) && !fs::is_regular_file(input, ignored);
    };
    if (lone_photo || options.detect.tile || std::ranges::any_of(inputs, live)) return 1;
    return options.load.threads > 0 ? options.load.threads : cv::getNumberOfCPUs();
}

class Pipeline {
public:
    Pipeline(const fs::path& model, const std::vector<std::string>& inputs, const PipelineOptions& options)
        : options_(&options),
          workers_(count_workers(inputs, options)),
          detector_(Detector::load(
              model, {.threads = workers_ > 1 ? 1 : options.load.threads, .device = options.load.device})),
          tracking_{.threshold = options.detect.threshold.value_or(detector_.threshold())},
          detect_(options.detect),
          base_(common_folder(inputs)) {
        if (options.track) detect_.threshold = tracking_.weak_threshold();
        if (!options.out.empty())
            tables_.emplace(options, std::ranges::any_of(inputs, is_video), detector_.classes());
        for (const std::string& name : detector_.classes()) summary_.counts[name] = 0;
    }

    /// Each of these returns false if the caller asked to stop.
    bool run_photos(const std::vector<std::string>& inputs) {
        PhotoWalk walk(inputs);
        const std::size_t before = summary_.images + summary_.failures;
        const bool go_on =
            run(inputs[0], options_->on_progress ? count_photos(inputs) : 0, [&]() -> std::optional<Job> {
                std::optional<PhotoWalk::Entry> entry = walk.next();
                if (!entry) return std::nullopt;
                return Job{.result = {.image = entry->file.string()}, .error = std::move(entry->error)};
            });
        if (summary_.images + summary_.failures == before && inputs[0] != "-")
            fail(inputs[0] + ": there are no photos here");
        return go_on;
    }

    bool run_video(const std::string& input) {
        Video video;
        try {
            if (options_->depth) throw Error(input + ": depth goes with photos, not with a video");
            video = open_video(input);
        } catch (const Error& error) {
            fail(error.what());
            return true;
        }
        // A stream's address may hold a password, which has no place in a file name.
        const fs::path name =
            video.live ? fs::path(fmt::format("live{}", ++live_sources_)) : path_below(input, base_);
        if (draws())
            overlay_video_ = create_video(picture_file(name, ".overlay.mp4"), video.frames_per_second);
        if (draws_heatmaps())
            heatmap_video_ = create_video(picture_file(name, ".heatmap.mp4"), video.frames_per_second);
        bool ended = false;
        const bool go_on = run(input, video.frames, [&]() -> std::optional<Job> {
            try {
                std::optional<Frame> frame = ended ? std::nullopt : video.next();
                if (!frame) return std::nullopt;
                return Job{.result = {.image = input, .frame = frame->index, .time = frame->time},
                           .image = {frame->image, frame->image.size()}};
            } catch (const Error& error) {
                ended = true;
                return Job{.error = error.what()};
            }
        });
        if (overlay_video_) std::exchange(overlay_video_, nullptr)->finish();
        if (heatmap_video_) std::exchange(heatmap_video_, nullptr)->finish();
        return go_on;
    }

    PipelineSummary finish() {
        if (tables_) tables_->finish();
        return summary_;
    }

private:
    [[nodiscard]] bool draws() const { return !options_->out.empty() && options_->overlays; }
    [[nodiscard]] bool draws_heatmaps() const { return !options_->out.empty() && options_->heatmaps; }

    [[nodiscard]] fs::path picture_file(const fs::path& name, std::string_view suffix) const {
        return options_->out / "overlays" / (name.string() + std::string(suffix));
    }

    void fail(const std::string& message) {
        ++summary_.failures;
        if (options_->on_error) options_->on_error(message);
    }

    bool run(const std::string& name, std::size_t total, const std::function<std::optional<Job>()>& next) {
        if (options_->track) tracker_.emplace(tracking_);
        std::size_t done = 0;
        InOrder<Job> line;
        line.next = next;
        line.work = [&](Job& job) {
            try {
                if (job.error.empty()) search(job);
            } catch (const Error& error) {
                job.error = error.what();
            }
        };
        line.finish = [&](Job& job) {
            if (options_->on_progress) options_->on_progress(++done, total);
            if (job.error.empty()) return report(job);
            fail(job.error);
            return true;
        };
        const bool go_on = line.run(workers_);
        if (!tracker_) return go_on;
        const std::map<std::string, int> counts = distinct(*tracker_);
        for (const auto& [class_name, count] : counts) summary_.counts[class_name] += count;
        if (tables_) tables_->add_distinct(name, counts);
        return go_on;
    }

    /// All that does not depend on the images before.
    void search(Job& job) const {
        ImageResult& result = job.result;
        // The same reduction with and without overlays, so that asking for them changes no result.
        if (!result.frame)
            job.image = read_reduced(result.image,
                                     detect_.tile ? 0 : detect_.size.value_or(detector_.working_size()));
        result.width = job.image.original.width;
        result.height = job.image.original.height;
        DetectOptions detect = detect_;
        detect.min_radius /= job.image.scale().x;
        for (Detection found : detector_.detect(job.image.pixels, detect)) {
            found.circle = job.image.to_original(found.circle);
            result.findings.push_back({found, detector_.classes()[found.class_id]});
        }
        if (options_->depth) locate(result, *options_->depth);
        if (draws_heatmaps()) {
            job.heat = with_heatmap(job.image.pixels, detector_.heatmap(job.image.pixels, detect));
            if (!result.frame)
                write_image(picture_file(path_below(result.image, base_), heatmap_suffix),
                            std::exchange(job.heat, {}));
        }
        if (tracker_ || result.frame) return;
        draw_photo(job);
        job.image = {};
    }

    void locate(ImageResult& result, const DepthSource& source) const {
        const fs::path nested = source.folder / path_below(result.image, base_).replace_extension(".png");
        const fs::path file = fs::exists(nested) ? nested : source.folder / nested.filename();
        const cv::Mat pixels = read_depth(file);
        const DepthImage depth = about(file, [&] {
            return DepthImage(pixels, source.mm_per_unit, source.camera, {result.width, result.height});
        });
        result.has_depth = true;
        for (Finding& finding : result.findings) finding.sphere = depth.locate(finding.detection.circle);
        std::erase_if(result.findings, [&](const Finding& each) {
            return each.sphere && source.max_depth_mm && each.sphere->position_mm[2] > *source.max_depth_mm;
        });
    }

    void draw_photo(Job& job) const {
        if (!draws()) return;
        if (job.image.pixels.size() != job.image.original) job.image.pixels = read_image(job.result.image);
        annotate(job.image.pixels, job.result, detector_.classes().size() > 1);
        write_image(picture_file(path_below(job.result.image, base_), overlay_suffix), job.image.pixels);
    }

    [[nodiscard]] std::map<std::string, int> distinct(const Tracker& tracker) const {
        std::map<std::string, int> counts;
        for (const std::string& name : detector_.classes()) counts[name] = 0;
        for (const auto& [class_id, count] : tracker.counts()) counts[detector_.classes()[class_id]] = count;
        return counts;
    }

    /// Keeps the findings that are part of a track.
    void track(Job& job, Tracker& tracker) const {
        std::vector<Finding>& findings = job.result.findings;
        const double scale = job.image.scale().x;
        std::vector<Detection> seen;
        for (const Finding& finding : findings) {
            Circle& circle = seen.emplace_back(finding.detection).circle;
            circle = {circle.x / scale, circle.y / scale, circle.radius / scale};
        }
        std::size_t i = 0;
        for (const TrackedDetection& each : tracker.update(job.image.pixels, seen)) {
            while (seen[i] != each.detection) ++i;
            findings[i++].id = each.id;
        }
        std::erase_if(findings, [](const Finding& finding) { return !finding.id; });
        job.result.counts = distinct(tracker);
    }

    bool report(Job& job) {
        const ImageResult& result = job.result;
        if (tracker_) {
            track(job, *tracker_);
            if (!result.frame) draw_photo(job);
        } else {
            for (const Finding& finding : result.findings) ++summary_.counts[finding.class_name];
        }
        if (overlay_video_) {
            annotate(job.image.pixels, result, detector_.classes().size() > 1);
            overlay_video_->write(job.image.pixels, result.time);
        }
        if (heatmap_video_) heatmap_video_->write(job.heat, result.time);
        if (tables_) tables_->add(result);
        ++summary_.images;
        return !options_->on_result || options_->on_result(result);
    }

    const PipelineOptions* options_;
    int workers_;
    Detector detector_;
    TrackOptions tracking_;
    DetectOptions detect_;
    fs::path base_;
    std::optional<ResultTables> tables_;
    std::optional<Tracker> tracker_;
    std::unique_ptr<VideoWriter> overlay_video_;
    std::unique_ptr<VideoWriter> heatmap_video_;
    int live_sources_ = 0;
    PipelineSummary summary_;
};

}  // namespace

PipelineSummary detect_all(const fs::path& model, const std::vector<std::string>& inputs,
                           const PipelineOptions& options) {
    Pipeline pipeline(model, inputs, options);
    bool go_on = true;
    for (auto first = inputs.begin(); go_on && first != inputs.end();) {
        const auto video = std::find_if(first, inputs.end(), is_video);
        go_on = video == first ? pipeline.run_video(*first) : pipeline.run_photos({first, video});
        first = video == first ? std::next(first) : video;
    }
    return pipeline.finish();
}

}  // namespace circledet
