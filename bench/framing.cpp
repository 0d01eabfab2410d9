// Shows each whole fruit of a split at several sizes, and prints how often a model finds it.
// usage: bench-framing MODEL SET SPLIT

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/statistics.hpp"
#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"
#include "circledet/image.hpp"
#include "model/model_info.hpp"

namespace circledet {
namespace {

constexpr int side = 512;
constexpr std::array diameters{20, 32, 64, 128, 256};

/// Whether the fruit is found in a view of the photo that shows it in the middle, `diameter` pixels across.
bool found_at(const Detector& detector, const cv::Mat& photo, const Circle& fruit, int diameter) {
    const double scale = diameter / (2 * fruit.radius);
    // warpAffine does not average, so it is left only to enlarge and to shift.
    const double shrink = std::min(scale, 1.0);
    cv::Mat shrunk;
    cv::resize(photo, shrunk, {}, shrink, shrink, cv::INTER_AREA);
    const double enlarge = scale / shrink;
    const double corner = (side + enlarge - 1) / 2;
    const cv::Matx23d warp(enlarge, 0, corner - scale * fruit.x, 0, enlarge, corner - scale * fruit.y);
    cv::Mat view;
    cv::warpAffine(shrunk, view, warp, {side, side}, cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                   cv::Scalar::all(pad_value));
    return std::ranges::any_of(detector.detect(view, {.size = side}), [&](const Detection& detection) {
        return circle_iou(detection.circle, {side / 2.0, side / 2.0, diameter / 2.0}) >= 0.5;
    });
}

void measure(const Detector& detector, const Dataset& dataset, const std::string& split) {
    int shown = 0;
    std::map<int, int> found;
    for (const Photo& photo : dataset.photos) {
        if (photo.split != split) continue;
        const cv::Mat image = read_image(photo.file);
        for (const Label& label : photo.labels) {
            const Box& box = label.box;
            if (std::min({box.x0, box.y0, photo.width - box.x1, photo.height - box.y1}) < 2) continue;
            ++shown;
            for (const int diameter : diameters)
                found[diameter] += found_at(detector, image, label.circle, diameter) ? 1 : 0;
        }
    }
    fmt::print("recall of {} fruit", shown);
    for (const auto& [diameter, count] : found)
        fmt::print("; at {} px {:.1f}%", diameter, 100 * ratio(count, shown));
    fmt::print("\n");
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    if (argc != 4) throw circledet::Error("usage: bench-framing MODEL SET SPLIT");
    circledet::measure(circledet::Detector::load(argv[1]), circledet::read_dataset(argv[2]), argv[3]);
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
