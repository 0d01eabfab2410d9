#include "detect/multi_scale.hpp"

#include <algorithm>
#include <utility>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "base/stopwatch.hpp"
#include "detect/agreement.hpp"
#include "detect/closer_looks.hpp"
#include "detect/image_pyramid.hpp"
#include "detect/network_input.hpp"
#include "detect/scales.hpp"
#include "geometry/placement.hpp"

namespace circledet {
namespace {

/// The search of one image, which grows by a scale at a time.
class ScaleSearch {
public:
    ScaleSearch(const cv::Mat& image, const ModelInfo& info, double threshold, const SearchTile& search,
                StageTimes& times)
        : pyramid_(image),
          longer_side_(std::max(image.cols, image.rows)),
          info_(&info),
          lowest_(std::min(threshold, lowest_vote(info.threshold))),
          search_(&search),
          times_(&times) {}

    void add(const std::vector<int>& sizes) {
        for (const int size : sizes) {
            const Stopwatch watch;
            const Level level = pyramid_.level(size);
            times_->resize += 1000 * watch.seconds();
            results_.push_back({.scale = size / longer_side_, .found = search(level)});
        }
    }

    /// `found` is what the sizes up to `finest` gave. Returns whether any of it needed a closer look.
    bool add_closer_looks(int finest, std::vector<Detection> found) {
        Level level = pyramid_.level(finest);
        const double scale = finest / longer_side_;
        const double shrink = 1.0 / level.reduction;
        for (Detection& each : found) Placement{shrink, shrink, shrink}.apply(each);
        level.tiles =
            plan_closer_looks(level.pixels.size(), scale / shrink, std::move(found), info_->threshold);
        if (level.tiles.empty()) return false;
        const auto covers = [tiles = level.tiles, shrink](const Circle& c) {
            return any_answers_for(tiles, {c.x * shrink, c.y * shrink, c.radius * shrink});
        };
        results_.push_back({closer_look_zoom * scale, search(level), covers});
        return true;
    }

    [[nodiscard]] std::vector<Detection> merged() const {
        const Stopwatch watch;
        auto found = results_.size() == 1 ? results_[0].found : merge_scales(results_, info_->threshold);
        times_->decode += 1000 * watch.seconds();
        return found;
    }

private:
    [[nodiscard]] std::vector<Detection> search(const Level& level) const {
        const auto reduction = static_cast<double>(level.reduction);
        std::vector<Detection> found;
        for (const Tile& tile : level.tiles) {
            for (Detection& each : (*search_)(level.pixels, tile, lowest_)) {
                if (!tile.answers_for(each.circle)) continue;
                Placement{reduction, reduction, reduction}.apply(each);
                found.push_back(std::move(each));
            }
        }
        const Stopwatch watch;
        found = suppress(std::move(found), info_->suppression_iou);
        times_->decode += 1000 * watch.seconds();
        return found;
    }

    ImagePyramid pyramid_;
    double longer_side_;
    const ModelInfo* info_;
    double lowest_;
    const SearchTile* search_;
    StageTimes* times_;
    std::vector<ScaleResult> results_;
};

}  // namespace

std::vector<Detection> search_scales(const cv::Mat& image, const ModelInfo& info, double threshold,
                                     const SearchTile& search, StageTimes& times) {
    ScaleSearch scales(image, info, threshold, search, times);
    const std::vector<int> planned = planned_sizes(image.size(), info.working_size);
    scales.add(planned);
    std::vector<Detection> found = scales.merged();

    const std::vector<int> further = further_sizes(image.size(), planned, found, info.threshold);
    scales.add(further);
    const bool at_the_bound = further.empty() && too_large_to_enlarge(image.size(), planned.front());
    const bool looked_closer = at_the_bound && scales.add_closer_looks(planned.front(), found);
    if (!further.empty() || looked_closer) found = scales.merged();
    if (at_the_bound)
        allow_for_smallness(found, static_cast<double>(planned.front()) / std::max(image.cols, image.rows));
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
