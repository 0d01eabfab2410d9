// Counts fruit in drawn rows, and in pans over real photos, at a camera's rate and with views that overlap by
// 60%. usage: bench-counting [SET SPLIT] With a set it films the photos; without, the drawn rows.

#include <cmath>
#include <cstdio>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "circledet/dataset.hpp"
#include "circledet/pipeline.hpp"
#include "circledet/tracker.hpp"
#include "harvest/drawn_row.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

constexpr const char* video_file = "pan.mp4";

/// Pans over a photo with half of it in view, with shake, blur and a leaf that passes in front.
void film(const cv::Mat& photo, double stride, Random& random) {
    constexpr int shake = 6;
    const cv::Size size(photo.cols / 4 * 2, photo.rows / 2 * 2 - 2 * shake);
    const int range = photo.cols - size.width;
    cv::VideoWriter writer(video_file, cv::CAP_FFMPEG, cv::VideoWriter::fourcc('m', 'p', '4', 'v'),
                           0.5 / stride, size);
    // At a camera's rate it rests a moment at each end.
    const int rest = static_cast<int>(0.1 / stride);
    const int steps = cvCeil(1 / stride);
    for (int i = -rest; i <= steps + rest; ++i) {
        const cv::Point corner(
            std::clamp(cvRound(range * stride * i + random.uniform(-shake, shake)), 0, range),
            cvRound(random.uniform(0, 2 * shake)));
        cv::Mat frame;
        cv::blur(photo(cv::Rect(corner, size)), frame, {1 + 2 * static_cast<int>(random.index(4)), 1});
        cv::ellipse(frame, cv::Point2d(size.width * (1.7 - 2.4 * i * stride), size.height / 2.0),
                    {size.width / 9, size.height * 2 / 3}, 12, 0, 360, {35, 85, 45}, cv::FILLED);
        writer.write(frame);
    }
}

void count_real_fruit(const Dataset& dataset, const std::string& split, const Detector& detector) {
    const auto count = [&](const std::string& input, bool track) {
        return detect_all(detector, {input}, {.load = {.threads = 1}, .track = track}).counts.begin()->second;
    };
    for (const double stride : {0.02, 0.4}) {
        int in_stills = 0;
        int in_videos = 0;
        int apart = 0;
        Random random({0});
        for (const Photo& photo : dataset.photos) {
            if (photo.split != split) continue;
            film(read_image(photo.file), stride, random);
            const int still = count(photo.file.string(), false);
            const int video = count(video_file, true);
            in_stills += still;
            in_videos += video;
            apart += std::abs(video - still);
        }
        fmt::print(
            "{:.0f}% overlap: {} fruit in the videos, {} in the stills: {:+.1f}%; photo by photo {:.1f}%\n",
            100 * (1 - stride), in_videos, in_stills, 100 * (ratio(in_videos, in_stills) - 1),
            100 * ratio(apart, in_stills));
    }
}

/// One tracker's results over several rows.
struct RowScore {
    int fruit = 0;
    int found = 0;
    int counted = 0;
    int changed = 0;
    std::vector<double> milliseconds;
};

void count_drawn_fruit(const char* name, const Walk& walk, int rows, const Detector& detector) {
    const TrackOptions options{.threshold = detector.threshold()};
    std::array<RowScore, 2> scores;
    std::vector<double> detecting;
    for (int row = 0; row < rows; ++row) {
        std::array trackers{Tracker(options), Tracker(options)};
        std::array<IdsByFruit, 2> ids;
        walk.film(1000 + row, [&](const RowFrame& frame, double time) {
            const Stopwatch search;
            const std::vector<Detection> found = detector.detect(
                frame.image, {.threshold = options.weak_threshold(), .size = DrawnRow::width});
            detecting.push_back(1000 * search.seconds());
            for (int i = 0; const std::vector<Detection>& circles : {frame.detections(), found}) {
                const Stopwatch clock;
                const std::vector<TrackedDetection> tracked =
                    trackers.at(i).update(frame.image, circles, time);
                scores.at(i).milliseconds.push_back(1000 * clock.seconds());
                ids.at(i++).add(frame, tracked);
            }
        });
        for (std::size_t i = 0; i < scores.size(); ++i) {
            scores[i].fruit += ids[i].fruit();
            scores[i].found += ids[i].found();
            scores[i].counted += trackers[i].counts()[0];
            scores[i].changed += ids[i].changed();
        }
    }
    fmt::print("{}: {} fruit; the detector takes {:.2f} ms\n", name, scores[0].fruit,
               quantile(detecting, 0.5));
    for (int i = 0; const char* source : {"true circles", "the detector's"}) {
        const RowScore& score = scores.at(i++);
        fmt::print("  {}: {:.1f}% found, count {:+.1f}%, {:.1f}% changed id, {:.2f} ms\n", source,
                   100 * ratio(score.found, score.fruit), 100 * (ratio(score.counted, score.fruit) - 1),
                   100 * ratio(score.changed, score.fruit), quantile(score.milliseconds, 0.5));
    }
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    using namespace circledet;
    if (argc != 1 && argc != 3) throw Error("usage: bench-counting [SET SPLIT]");
    const Detector detector = Detector::load(shipped_model(), {.threads = 1});
    if (argc == 3) {
        count_real_fruit(read_dataset(argv[1]), argv[2], detector);
        return 0;
    }
    count_drawn_fruit("a camera's rate", {}, 5, detector);
    count_drawn_fruit("back and forth, a fifth of the frames dropped", {.dropped = 0.2, .back = 0.6}, 4,
                      detector);
    count_drawn_fruit("80% overlap", {.stride = 0.2}, 12, detector);
    count_drawn_fruit("60% overlap", {.stride = 0.4}, 24, detector);
    count_drawn_fruit("60% overlap, fruit all alike", {.stride = 0.4, .alike = true}, 24, detector);
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
