#include "pipeline/millimetres.hpp"

#include <cmath>

#include <opencv2/imgproc.hpp>

#include "circledet/marker.hpp"

namespace circledet {
namespace {

/// A marker whose side has fewer pixels is worth decoding its photo again, in full.
constexpr double ample_side = 100;

std::optional<MarkerPlane> find_marker(const cv::Mat& pixels, double size_mm,
                                       std::optional<double> focal_35mm) {
    MarkerOptions options{.size_mm = size_mm};
    if (focal_35mm)
        options.focal_px = *focal_35mm * std::hypot(pixels.cols, pixels.rows) / std::hypot(36, 24);
    return MarkerPlane::find(pixels, options);
}

bool is_ample(const MarkerPlane& plane) {
    const std::array<cv::Point2d, 4> corners = plane.corners();
    return cv::contourArea(std::vector<cv::Point2f>(corners.begin(), corners.end())) >=
           ample_side * ample_side;
}

}  // namespace

void check_size_source(const PipelineOptions& options) {
    if ((options.marker_mm && options.mm_per_pixel) ||
        (options.depth && (options.marker_mm || options.mm_per_pixel)))
        throw Error("sizes come from depth, a marker or a fixed scale; give only one");
    const double scale = options.marker_mm.value_or(options.mm_per_pixel.value_or(1));
    if (!std::isfinite(scale) || scale <= 0) throw Error("a marker's size or a fixed scale must be above 0");
}

void measure_millimetres(ImageResult& result, const ReducedImage& image, std::optional<double> focal_35mm,
                         const PipelineOptions& options) {
    result.has_scale = options.marker_mm || options.mm_per_pixel;
    if (options.mm_per_pixel) {
        for (Finding& each : result.findings)
            each.diameter_mm = 2 * each.detection.circle.radius * *options.mm_per_pixel;
    }
    if (!options.marker_mm) return;
    std::optional<MarkerPlane> plane = find_marker(image.pixels, *options.marker_mm, focal_35mm);
    cv::Point2d scale = image.scale();
    if (image.pixels.size() != image.original && !(plane && is_ample(*plane))) {
        if (auto finer = find_marker(read_image(result.image), *options.marker_mm, focal_35mm)) {
            plane = finer;
            scale = {1, 1};
        }
    }
    result.lacks_marker = !plane;
    if (!plane) return;
    for (Finding& each : result.findings) {
        const auto& [x, y, radius] = each.detection.circle;
        each.diameter_mm = plane->diameter_mm({x / scale.x, y / scale.y, radius / scale.x});
    }
}

}  // namespace circledet
