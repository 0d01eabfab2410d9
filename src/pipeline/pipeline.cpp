#include "circledet/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/ranges.h>
#include <opencv2/core/utility.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "circledet/steady_size.hpp"
#include "circledet/video.hpp"
#include "detect/scales.hpp"
#include "eval/reduced_search.hpp"
#include "harvest/stream_options.hpp"
#include "io/capture.hpp"
#include "pipeline/depth_files.hpp"
#include "pipeline/in_order.hpp"
#include "pipeline/millimetres.hpp"
#include "pipeline/photo_walk.hpp"
#include "pipeline/pictures.hpp"
#include "pipeline/result_files.hpp"
#include "pipeline/run_notes.hpp"
#include "pipeline/sequence.hpp"
#include "report/annotate.hpp"
#include "report/class_captions.hpp"
#include "report/overlay.hpp"

namespace circledet {
namespace {

/// A photo that was decoded smaller than this to be searched is decoded again to be drawn on.
constexpr int least_overlay_side = 1600;
constexpr int picture_quality = 90;

/// One photo or frame on its way through.
struct Job {
    ImageResult result;
    ReducedImage image;
    DetectOptions detect;
    bool too_coarse = false;  ///< Tiles might find more in it.
    PendingDepth depth;
    std::string depth_error;                                 ///< It is reported without depth.
    cv::Mat heat;                                            ///< A frame with its heatmap.
    std::vector<std::pair<fs::path, std::string>> pictures;  ///< A photo's, encoded and ready to save.
    std::string error;
};

/// The number of photos, or 0 if that cannot be known ahead.
std::size_t count_photos(const std::vector<std::string>& inputs) {
    if (std::ranges::find(inputs, "-") != inputs.end()) return 0;
    std::size_t count = 0;
    for (PhotoWalk walk(inputs); walk.next();) ++count;
    return count;
}

bool is_plain_file(const std::string& input) {
    std::error_code ignored;
    return fs::is_regular_file(input, ignored);
}

/// Images side by side on one thread each get more done than one at a time on all threads. That is for a lone
/// image, a camera, whose delay matters, and tiles, where each photo in flight takes much memory.
int count_workers(const std::vector<std::string>& inputs, const PipelineOptions& options) {
    const bool lone_photo = inputs.size() == 1 && is_plain_file(inputs[0]) && !is_video(inputs[0]);
    const auto live = [](const std::string& input) { return !is_plain_file(input) && is_video(input); };
    if (lone_photo || options.detect.tile || std::ranges::any_of(inputs, live)) return 1;
    return options.load.threads > 0 ? options.load.threads : cv::getNumberOfCPUs();
}

StreamOptions stream_options(const PipelineOptions& options) {
    return {options.detect, options.track, options.depth ? options.depth->max_depth_mm : std::nullopt};
}

class Pipeline {
public:
    Pipeline(Detector detector, const std::vector<std::string>& inputs, const PipelineOptions& options)
        : options_(&options),
          workers_(count_workers(inputs, options)),
          detector_(std::move(detector)),
          tracking_(track_options(detector_, stream_options(options))),
          detect_(detect_options(detector_, stream_options(options))),
          base_(common_folder(inputs)),
          captions_(class_captions(detector_.classes())) {
        check_cuts(detect_.stage_cuts);
        check_size_source(options);
        const bool ripens = detector_.ripens(detect_);
        if (!options.out.empty()) {
            files_.emplace(RunFacts{&options, detector_.classes(), base_, tracking_.threshold, ripens,
                                    std::ranges::any_of(inputs, is_video)});
        }
        for (const RipenessStage stage : all_stages) {
            if (ripens) summary_.stage_counts[stage] = 0;
        }
        if (options.depth) depth_files_.emplace(options.depth->folder, inputs);
        for (const std::string& name : detector_.classes()) summary_.counts[name] = 0;
    }

    /// Whether the caller has asked to stop. For a live source that is its end, and for any other it is too
    /// early.
    [[nodiscard]] bool stopping() const { return declined_ || (options_->stop && options_->stop()); }

    void run_photos(const std::vector<std::string>& inputs) {
        PhotoWalk walk(inputs, options_->next_path);
        const std::size_t before = summary_.images + summary_.failures;
        run(options_->on_progress ? count_photos(inputs) : 0, [&] { return next_photo(walk); });
        summary_.stopped = stopping();
        if (summary_.images + summary_.failures == before && inputs[0] != "-" && !summary_.stopped)
            fail(inputs[0] + ": there are no photos here");
        if (walk.videos().empty()) return;
        summary_.notes.push_back(
            fmt::format("passed over {}, such as {}: a video is searched only if it is named as an input",
                        counted(walk.videos().size(), "video"), std::ranges::min(walk.videos())));
    }

    void run_video(const std::string& input) {
        Video video;
        DepthFrames depth_of;
        try {
            const VideoOptions reading{.stop = options_->stop, .threads = options_->load.threads};
            video = open_video(input, reading);
            if (depth_files_ && !stopping()) depth_of = depth_files_->frames_of(video, reading);
        } catch (const Error& error) {
            return fail(error.what());
        }
        const fs::path name =
            is_plain_file(input) ? path_below(input, base_) : fs::path(fmt::format("live{}", ++streams_));
        const fs::path overlay = draws() ? picture_file(name, overlay_suffix, ".mp4") : fs::path();
        if (draws()) overlay_video_.emplace(overlay, video.frames_per_second, options_->load.threads);
        if (draws_heatmaps())
            heatmap_video_.emplace(picture_file(name, heatmap_suffix, ".mp4"), video.frames_per_second,
                                   options_->load.threads);
        SteadySize steady(detector_, detect_);
        bool ended = false;
        const std::size_t before = summary_.images;
        run(video.frames, [&]() -> std::optional<Job> {
            try {
                std::optional<Frame> frame = ended ? std::nullopt : video.next();
                if (!frame) return std::nullopt;
                return Job{.result = {.image = video.name, .frame = frame->index, .time = frame->time},
                           .image = {frame->image, frame->image.size()},
                           .detect = steady.options_for(frame->image),
                           .depth = depth_of ? depth_of(*frame) : PendingDepth()};
            } catch (const Error& error) {
                ended = true;
                return Job{.error = error.what()};
            }
        });
        if (files_ && summary_.images > before) files_->end_sequence(video.name, true, overlay);
        summary_.stopped = stopping() && (!video.live || summary_.images == before);
        for (std::optional<PictureVideo>* each : {&overlay_video_, &heatmap_video_}) {
            if (*each) (*each)->finish(!summary_.stopped);
            each->reset();
        }
    }

    PipelineSummary finish(bool inputs_left) {
        summary_.stopped = summary_.stopped || inputs_left;
        notes_.append_to(summary_.notes);
        if (files_) files_->finish(summary_);
        return summary_;
    }

private:
    [[nodiscard]] bool draws() const { return !options_->out.empty() && options_->overlays; }
    [[nodiscard]] bool draws_heatmaps() const { return !options_->out.empty() && options_->heatmaps; }

    [[nodiscard]] fs::path picture_file(const fs::path& name, std::string_view suffix,
                                        std::string_view extension) const {
        return options_->out / "overlays" / fmt::format("{}{}{}", name.string(), suffix, extension);
    }

    [[nodiscard]] fs::path photo_picture(const ImageResult& result, std::string_view suffix) const {
        return picture_file(path_below(result.image, base_), suffix, ".jpg");
    }

    void add_picture(Job& job, std::string_view suffix, const cv::Mat& picture) const {
        const fs::path file = photo_picture(job.result, suffix);
        job.pictures.emplace_back(
            file, about(file, [&] { return encode_image(picture, ".jpg", picture_quality); }));
    }

    void fail(const std::string& message) {
        ++summary_.failures;
        if (files_) files_->add_failure(message);
        if (options_->on_error) options_->on_error(message);
    }

    std::optional<Job> next_photo(PhotoWalk& walk) {
        std::optional<PhotoWalk::Entry> entry = stopping() ? std::nullopt : walk.next();
        while (entry && depth_files_ && depth_files_->is_depth(entry->file)) entry = walk.next();
        if (!entry) return std::nullopt;
        Job job{
            .result = {.image = entry->file.string()}, .detect = detect_, .error = std::move(entry->error)};
        if (depth_files_) attempt(job, [&] { job.depth = depth_files_->take(entry->file); });
        return job;
    }

    /// What goes wrong with one image does not end the run.
    static void attempt(Job& job, const std::function<void()>& step) {
        try {
            if (job.error.empty()) step();
        } catch (const Error& error) {
            job.error = error.what();
        }
    }

    void run(std::size_t total, const std::function<std::optional<Job>()>& next) {
        std::size_t done = 0;
        InOrder<Job> line;
        line.next = next;
        line.work = [&](Job& job) { attempt(job, [&] { search(job); }); };
        line.finish = [&](Job& job) {
            if (options_->on_progress) options_->on_progress(++done, total);
            if (job.error.empty()) {
                report(job);
            } else {
                fail(job.error);
            }
            return !declined_;
        };
        line.run(workers_);
        end_sequence();
    }

    /// All that does not depend on the images before.
    void search(Job& job) const {
        ImageResult& result = job.result;
        // The same reduction with and without overlays, so that asking for them changes no result.
        const auto resolution = [&](cv::Size size) { return detector_.resolution_for(size, detect_); };
        if (!result.frame) job.image = read_reduced(result.image, resolution);
        result.width = job.image.original.width;
        result.height = job.image.original.height;
        result.classes = detector_.classes();
        const std::vector<Detection> found = detect_in(job.image, detector_, job.detect);
        result.findings = findings_of(found, result.classes);
        const Capture capture = result.frame ? Capture{} : read_capture(result.image);
        result.taken = capture.time;
        measure_millimetres(result, job.image, capture.focal_35mm, *options_);
        // Any video has frames with nothing in them.
        job.too_coarse = detector_.chooses_scales(detect_) && !(result.frame && found.empty()) &&
                         may_miss_small_objects(job.image.original, resolution(job.image.original), found);
        if (options_->depth) add_depth(job, *options_->depth);
        if (tracking_.max_depth_mm && !options_->track) drop_beyond(result.findings, *tracking_.max_depth_mm);
        if (draws_heatmaps()) {
            job.heat = with_heatmap(job.image.pixels, detector_.heatmap(job.image.pixels, job.detect));
            if (!result.frame) add_picture(job, heatmap_suffix, std::exchange(job.heat, {}));
        }
        if (options_->track || result.frame) return;
        draw_photo(job);
        job.image = {};
    }

    /// A sequence goes on through a frame whose depth is bad, since a gap in it would lose fruit.
    void add_depth(Job& job, const DepthSource& source) const {
        try {
            locate(job.result, job.depth, source);
        } catch (const Error& error) {
            if (!job.result.frame && !options_->track) throw;
            job.depth_error = error.what();
        }
        job.depth = {};
    }

    void draw_photo(Job& job) const {
        if (!draws()) return;
        const cv::Size searched = job.image.pixels.size();
        if (searched != job.image.original && std::max(searched.width, searched.height) < least_overlay_side)
            job.image = read_reduced(job.result.image, least_overlay_side);
        annotate(job.image.pixels, job.result, captions_);
        add_picture(job, overlay_suffix, job.image.pixels);
    }

    void track(Job& job) {
        const std::string name = job.result.frame ? job.result.image : folder_of(job.result.image);
        if (sequence_ && sequence_->name() != name) end_sequence();
        if (!sequence_) sequence_.emplace(name, tracking_, detector_.classes(), detector_.ripens(detect_));
        Sequence& sequence = *sequence_;
        sequence.follow(job.image, job.result);
        sequence_of_photos_ = !job.result.frame;
        for (const FruitRecord& record : sequence.tracker().ended()) count_distinct(record, sequence);
        if (!job.result.frame) attempt(job, [&] { draw_photo(job); });
    }

    void count(int class_id, std::optional<RipenessStage> stage) {
        ++summary_.counts[detector_.classes()[class_id]];
        if (stage) ++summary_.stage_counts[*stage];
    }

    void count_distinct(const FruitRecord& record, const Sequence& sequence) {
        count(record.class_id, record.stage);
        if (files_) files_->add_distinct(record, sequence.name(), sequence.best_image(record));
    }

    void end_sequence() {
        if (!sequence_) return;
        const Sequence& sequence = *sequence_;
        for (const FruitRecord& record : sequence.tracker().records()) {
            if (record.counted) count_distinct(record, sequence);
        }
        if (files_ && sequence_of_photos_) files_->end_sequence(sequence.name(), false, {});
        sequence_.reset();
    }

    void report(Job& job) {
        const ImageResult& result = job.result;
        if (options_->track) {
            track(job);
        } else {
            for (const Finding& finding : result.findings)
                count(finding.detection.class_id, finding.detection.stage);
        }
        attempt(job, [&] {
            for (const auto& [file, bytes] : job.pictures) write_file(file, bytes);
        });
        if (!job.depth_error.empty()) fail(job.depth_error);
        if (!job.error.empty()) fail(job.error);
        if (overlay_video_) {
            annotate(job.image.pixels, result, captions_);
            overlay_video_->write(job.image.pixels, result.time);
        }
        if (heatmap_video_) heatmap_video_->write(job.heat, result.time);
        if (files_) files_->add(result, draws() ? photo_picture(result, overlay_suffix) : fs::path());
        notes_.add(result, job.too_coarse);
        ++summary_.images;
        declined_ = options_->on_result && !options_->on_result(result);
    }

    const PipelineOptions* options_;
    int workers_;
    Detector detector_;
    TrackOptions tracking_;
    DetectOptions detect_;
    fs::path base_;
    std::vector<std::string> captions_;
    std::optional<ResultFiles> files_;
    std::optional<DepthFiles> depth_files_;
    std::optional<Sequence> sequence_;
    bool sequence_of_photos_ = false;
    std::optional<PictureVideo> overlay_video_;
    std::optional<PictureVideo> heatmap_video_;
    int streams_ = 0;
    std::atomic<bool> declined_ = false;  ///< PipelineOptions::on_result returned false.
    RunNotes notes_;
    PipelineSummary summary_;
};

}  // namespace

PipelineSummary detect_all(const Detector& detector, const std::vector<std::string>& inputs,
                           const PipelineOptions& options) {
    if (!options.next_path && std::ranges::find(inputs, "-") != inputs.end())
        throw Error("the input \"-\" needs PipelineOptions::next_path");
    Pipeline pipeline(detector, inputs, options);
    auto first = inputs.begin();
    while (first != inputs.end() && !pipeline.stopping()) {
        const auto video = std::find_if(first, inputs.end(), is_video);
        if (video == first) {
            pipeline.run_video(*first++);
        } else {
            pipeline.run_photos({std::exchange(first, video), video});
        }
    }
    return pipeline.finish(first != inputs.end());
}

PipelineSummary detect_all(const fs::path& model, const std::vector<std::string>& inputs,
                           const PipelineOptions& options) {
    LoadOptions load = options.load;
    if (count_workers(inputs, options) > 1) load.threads = 1;
    return detect_all(Detector::load(model, load), inputs, options);
}

std::string summary_line(const PipelineSummary& summary, const PipelineOptions& options) {
    std::string line = counted(summary.images, "image") + (options.track ? "; distinct fruit:" : ":");
    for (const auto& [name, count] : summary.counts) line += fmt::format(" {} {},", count, name);
    line.pop_back();
    std::vector<std::string> stages;
    stages.reserve(summary.stage_counts.size());
    for (const auto& [stage, count] : summary.stage_counts)
        stages.push_back(fmt::format("{} {}", count, stage_name(stage)));
    if (!stages.empty()) line += fmt::format(" ({})", fmt::join(stages, ", "));
    if (summary.failures > 0) line += fmt::format("; {} failed", counted(summary.failures, "input"));
    return summary.stopped ? line + "; stopped before the end" : line;
}

}  // namespace circledet
