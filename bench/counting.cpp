// Films photos with a panning, shaking camera and a leaf that passes in front, and tracks the fruit.
// usage: bench-counting SET SPLIT
// Prints the count in the videos against that in the stills, and how often ids change on drawn scenes.

#include <cmath>
#include <cstdio>
#include <map>
#include <set>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "base/statistics.hpp"
#include "circledet/pipeline.hpp"
#include "dataset/tools/scenes.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

constexpr const char* video_file = "pan.mp4";

/// Writes the video, and returns where each frame's corner is in the photo.
std::vector<cv::Point> film(const cv::Mat& photo, int width, int frames, Random& random) {
    constexpr int shake = 6;
    const cv::Size size(width, photo.rows / 2 * 2 - 2 * shake);
    cv::VideoWriter writer(video_file, cv::CAP_FFMPEG, cv::VideoWriter::fourcc('m', 'p', '4', 'v'), 25, size);
    std::vector<cv::Point> corners;
    for (int i = 0; i < frames; ++i) {
        // The camera rests a moment at each end.
        const double travel =
            (photo.cols - width) * (1.2 * i / (frames - 1) - 0.1) + random.uniform(-shake, shake);
        corners.emplace_back(std::clamp(cvRound(travel), 0, photo.cols - width),
                             cvRound(random.uniform(0, 2 * shake)));
        cv::Mat frame;
        cv::blur(photo(cv::Rect(corners.back(), size)), frame,
                 {1 + 2 * static_cast<int>(random.index(4)), 1});
        const double passed = (i % 60 - 15) / 30.0;
        cv::ellipse(frame, cv::Point2d(width * (1.2 - 1.4 * passed), size.height / 2.0),
                    {width / 9, size.height * 2 / 3}, 12, 0, 360, {35, 85, 45}, cv::FILLED);
        writer.write(frame);
    }
    return corners;
}

void count_real_fruit(const Dataset& dataset, const std::string& split) {
    int in_stills = 0;
    int in_videos = 0;
    int apart = 0;
    Random random({0});
    for (const Photo& photo : dataset.photos) {
        if (photo.split != split) continue;
        film(read_image(photo.file), photo.width * 5 / 16 * 2, 60, random);
        const int still = detect_all(shipped_model(), {photo.file.string()}, {}).counts.begin()->second;
        const int video = detect_all(shipped_model(), {video_file}, {.track = true}).counts.begin()->second;
        in_stills += still;
        in_videos += video;
        apart += std::abs(video - still);
    }
    fmt::print("{} fruit in the videos, {} in the stills: {:+.1f}%; photo by photo they differ by {:.1f}%\n",
               in_videos, in_stills, 100 * (ratio(in_videos, in_stills) - 1), 100 * ratio(apart, in_stills));
}

void follow_drawn_fruit() {
    std::size_t tracked = 0;
    std::size_t changed = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Random random({seed});
        const Scene scene =
            draw_scene({.size = {1800, 396}, .fruit = 36, .min_radius = 14, .max_radius = 40}, random);
        const std::vector<cv::Point> corners = film(scene.image, 512, 150, random);
        std::map<const Label*, std::set<int>> ids;
        PipelineOptions options{.track = true};
        options.on_result = [&](const ImageResult& result) {
            const cv::Point corner = corners.at(result.frame.value_or(0));
            for (const Finding& finding : result.findings) {
                const auto& [x, y, radius] = finding.detection.circle;
                const auto overlap = [&](const Label& label) {
                    return circle_iou(label.circle, {x + corner.x, y + corner.y, radius});
                };
                const Label& nearest = *std::ranges::max_element(scene.labels, {}, overlap);
                if (overlap(nearest) > 0.5) ids[&nearest].insert(finding.id.value_or(0));
            }
            return true;
        };
        detect_all(shipped_model(), {video_file}, options);
        tracked += ids.size();
        changed += std::ranges::count_if(ids, [](const auto& entry) { return entry.second.size() > 1; });
    }
    fmt::print("{} of {} drawn fruit had more than one id: {:.1f}%\n", changed, tracked,
               100 * ratio(changed, tracked));
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    if (argc != 3) throw circledet::Error("usage: bench-counting SET SPLIT");
    circledet::count_real_fruit(circledet::read_dataset(argv[1]), argv[2]);
    circledet::follow_drawn_fruit();
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
