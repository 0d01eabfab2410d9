#include "detect/multi_scale.hpp"

#include <algorithm>
#include <utility>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "base/stopwatch.hpp"
#include "detect/agreement.hpp"
#include "detect/image_pyramid.hpp"
#include "detect/network_input.hpp"
#include "detect/scales.hpp"
#include "geometry/placement.hpp"

namespace circledet {
namespace {

std::vector<Detection> search_level(const Level& level, double threshold, const SearchTile& search) {
    const auto reduction = static_cast<double>(level.reduction);
    std::vector<Detection> found;
    for (const Tile& tile : level.tiles) {
        for (Detection& each : search(level.pixels, tile, threshold)) {
            if (!tile.answers_for(each.circle)) continue;
            Placement{reduction, reduction, reduction}.apply(each);
            found.push_back(std::move(each));
        }
    }
    return found;
}

}  // namespace

std::vector<Detection> search_scales(const cv::Mat& image, const ModelInfo& info, double threshold,
                                     const SearchTile& search, StageTimes& times) {
    ImagePyramid pyramid(image);
    std::vector<ScaleResult> results;
    const auto search_also_at = [&](const std::vector<int>& sizes) {
        for (const int size : sizes) {
            Stopwatch watch;
            const Level level = pyramid.level(size);
            times.resize += 1000 * watch.lap();
            auto found = search_level(level, std::min(threshold, lowest_vote(info.threshold)), search);
            watch.lap();
            results.push_back({static_cast<double>(size) / std::max(image.cols, image.rows),
                               suppress(std::move(found), info.suppression_iou)});
            times.decode += 1000 * watch.lap();
        }
        const Stopwatch watch;
        auto merged = results.size() == 1 ? results[0].found : merge_scales(results, info.threshold);
        times.decode += 1000 * watch.seconds();
        return merged;
    };
    const std::vector<int> planned = planned_sizes(image.size(), info.working_size);
    std::vector<Detection> found = search_also_at(planned);
    const std::vector<int> further = further_sizes(image.size(), planned, found, info.threshold);
    if (!further.empty()) found = search_also_at(further);
    std::erase_if(found, [&](const Detection& each) { return each.score < threshold; });
    return found;
}

cv::Mat heatmap_of_scales(const cv::Mat& image, const ModelInfo& info, const MapTile& map) {
    const std::vector<int> sizes = planned_sizes(image.size(), info.working_size);
    const int stride = info.encoding.stride;
    const cv::Size cells =
        (scaled_size(image.size(), sizes.front()) + cv::Size(stride - 1, stride - 1)) / stride;
    cv::Mat highest = cv::Mat::zeros(cells, CV_32F);
    ImagePyramid pyramid(image);
    for (const int size : sizes) {
        const Level level = pyramid.level(size);
        const auto cell_at = [&](cv::Point pixel) {
            return cv::Point(cvRound(static_cast<double>(pixel.x) * cells.width / level.pixels.cols),
                             cvRound(static_cast<double>(pixel.y) * cells.height / level.pixels.rows));
        };
        for (const Tile& tile : level.tiles) {
            cv::Mat part = highest(cv::Rect(cell_at(tile.region.tl()), cell_at(tile.region.br())));
            cv::Mat scores;
            cv::resize(map(level.pixels, tile), scores, part.size());
            cv::max(part, scores, part);
        }
    }
    return highest;
}

}  // namespace circledet
