#include "train/samples/augment.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <span>

#include <opencv2/imgproc.hpp>

#include "io/image.hpp"
#include "model/model_info.hpp"

namespace circledet {
namespace {

/// The benchmark paper applies a random few of its six transformations at a time.
AugmentConfig pick_combination(AugmentConfig config, Random& random) {
    if (config.combine == 0) return config;
    std::vector<int> order(6);
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    for (const int unused : std::span(order).subspan(config.combine)) {
        if (unused == 0) config.rotation = 0;
        if (unused == 1) config.scale = {1, 1};
        if (unused == 2) config.translation = 0;
        if (unused == 3) config.flip = 0;
        if (unused == 4) config.blur = 0;
        if (unused == 5) config.noise = 0;
    }
    return config;
}

/// Maps continuous photo coordinates to those of the canvas.
struct View {
    cv::Matx22d linear;
    cv::Point2d shift;
    double scale;
    bool sideways;  ///< Turned by an odd number of right angles.

    [[nodiscard]] cv::Point2d map(double x, double y) const { return linear * cv::Point2d(x, y) + shift; }
};

/// Each class of the photo is as likely as another, so that rare ones are seen often enough to be learned.
Circle pick_object(const std::vector<Label>& labels, Random& random) {
    std::map<int, std::vector<Circle>> by_class;
    for (const Label& label : labels) by_class[label.class_id].push_back(label.circle);
    const std::vector<Circle>& circles =
        std::next(by_class.begin(), static_cast<std::ptrdiff_t>(random.index(by_class.size())))->second;
    return circles[random.index(circles.size())];
}

View choose_view(cv::Size photo, const std::vector<Label>& labels, cv::Size canvas,
                 const AugmentConfig& config, Random& random) {
    const double scale = random.log_uniform(config.scale[0], config.scale[1]);
    const int turns = config.any_angle ? static_cast<int>(random.index(4)) : 0;
    const bool sideways = turns % 2 == 1;
    cv::Point2d reach(canvas.width / (2 * scale), canvas.height / (2 * scale));
    if (sideways) std::swap(reach.x, reach.y);
    cv::Point2d centre(random.uniform(0, photo.width), random.uniform(0, photo.height));
    if (!labels.empty() && random.chance(config.near_object)) {
        const Circle near = pick_object(labels, random);
        centre = {near.x + reach.x * random.uniform(-0.8, 0.8), near.y + reach.y * random.uniform(-0.8, 0.8)};
    }
    // Mostly inside the photo, with a little padding now and then, as detection has.
    const auto keep_inside = [](double position, double margin, double length) {
        return std::clamp(position, std::min(margin, length - margin), std::max(margin, length - margin));
    };
    centre = {keep_inside(centre.x, 0.92 * reach.x, photo.width),
              keep_inside(centre.y, 0.92 * reach.y, photo.height)};
    centre.x += 2 * reach.x * random.uniform(-config.translation, config.translation);

    // A photo's edge stays upright, as it is in detection.
    const double room = std::min({centre.x, centre.y, photo.width - centre.x, photo.height - centre.y});
    const double tilt = config.any_angle && room >= cv::norm(reach) ? 45 : config.rotation;
    const double angle = (90 * turns + random.uniform(-tilt, tilt)) * std::numbers::pi / 180;
    const double mirror = random.chance(config.flip) ? -1 : 1;
    const cv::Matx22d linear = scale * cv::Matx22d(mirror * std::cos(angle), -std::sin(angle),
                                                   mirror * std::sin(angle), std::cos(angle));
    return {linear, cv::Point2d(canvas.width / 2.0, canvas.height / 2.0) - linear * centre, scale, sideways};
}

/// warpAffine does not average, and would make distant fruit jagged as no camera does. So a photo is first
/// halved until it has to shrink by less than half.
void warp(cv::Mat image, View view, cv::Mat& canvas) {
    for (; view.scale < 0.5 && std::min(image.rows, image.cols) > 1; view.scale *= 2) {
        cv::resize(image, image, {}, 0.5, 0.5, cv::INTER_AREA);
        view.linear *= 2.0;
    }
    // OpenCV counts from the centre of the first pixel.
    const cv::Point2d shift = view.map(0.5, 0.5) - cv::Point2d(0.5, 0.5);
    const cv::Matx23d matrix(view.linear(0, 0), view.linear(0, 1), shift.x, view.linear(1, 0),
                             view.linear(1, 1), shift.y);
    cv::warpAffine(image, canvas, matrix, canvas.size(), cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                   cv::Scalar::all(pad_value));
}

/// Turns red towards the pale green of unripe fruit, and leaves all else as it is.
void unripen(cv::Mat3b pixels, Random& random) {
    const double strength = 256 * random.uniform(0.5, 1.1);
    const int less_red = cvRound(strength * random.uniform(0.25, 0.55));
    const int more_green = cvRound(strength * random.uniform(0.55, 0.8));
    const int more_blue = cvRound(strength * random.uniform(0, 0.4));
    for (int y = 0; y < pixels.rows; ++y) {
        for (cv::Vec3b& bgr : std::span(pixels[y], pixels.cols)) {
            const int redness = std::max(0, bgr[2] - bgr[1]);
            bgr = {cv::saturate_cast<uchar>(bgr[0] + redness * more_blue / 256),
                   cv::saturate_cast<uchar>(bgr[1] + redness * more_green / 256),
                   cv::saturate_cast<uchar>(bgr[2] - redness * less_red / 256)};
        }
    }
}

cv::Matx33f colour_matrix(const cv::Mat& image, const AugmentConfig& config, Random& random) {
    cv::Vec3d gains = cv::Vec3d::all(random.uniform(config.brightness[0], config.brightness[1]));
    for (double& gain : gains.val) gain *= random.uniform(1 - config.tint, 1 + config.tint);
    if (random.chance(config.grey_world)) {
        // Scale the channels until their means are equal.
        const cv::Scalar mean = cv::mean(image);
        for (int c = 0; c < 3; ++c) gains[c] *= (mean[0] + mean[1] + mean[2]) / 3 / std::max(mean[c], 1.0);
    }
    const double saturation = random.uniform(config.saturation[0], config.saturation[1]);
    return cv::Matx33d::diag(gains) *
           (cv::Matx33d::eye() * saturation + cv::Matx33d::all((1 - saturation) / 3));
}

void degrade(cv::Mat& pixels, const AugmentConfig& config, Random& random) {
    if (random.chance(config.blur)) {
        cv::GaussianBlur(pixels, pixels, {}, random.uniform(config.blur_sigma[0], config.blur_sigma[1]), 0,
                         cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    }
    if (random.chance(config.noise)) {
        cv::Mat noise(pixels.size(), CV_16SC3);
        const double sigma = 255 * random.uniform(config.noise_sigma[0], config.noise_sigma[1]);
        cv::RNG(random.next()).fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(sigma));
        cv::add(pixels, noise, pixels, cv::noArray(), CV_8U);
    }
}

/// The upright bounds of the photo in the canvas.
Box shown_part(const View& view, cv::Size photo, cv::Size canvas) {
    const std::array corners{view.map(0, 0), view.map(photo.width, 0), view.map(0, photo.height),
                             view.map(photo.width, photo.height)};
    const auto [left, right] = std::ranges::minmax(corners, {}, &cv::Point2d::x);
    const auto [top, bottom] = std::ranges::minmax(corners, {}, &cv::Point2d::y);
    return intersection({left.x, top.y, right.x, bottom.y}, frame_of(canvas.width, canvas.height));
}

}  // namespace

std::vector<CropObject> paint_view(const cv::Mat& image, const std::vector<Label>& labels,
                                   const AugmentConfig& config, Random& random, cv::Mat canvas,
                                   cv::Point origin) {
    const AugmentConfig chosen = pick_combination(config, random);
    View view = choose_view(image.size(), labels, canvas.size(), chosen, random);
    warp(image, view, canvas);

    const Box shown = shown_part(view, image.size(), canvas.size());
    const cv::Rect painted(cv::Point(cvRound(shown.x0), cvRound(shown.y0)),
                           cv::Point(cvRound(shown.x1), cvRound(shown.y1)));
    if (shown.area() == 0 || painted.empty()) return {};
    cv::Mat pixels = canvas(painted);
    if (random.chance(chosen.unripen)) unripen(pixels, random);
    cv::transform(pixels, pixels, colour_matrix(image, chosen, random));
    degrade(pixels, chosen, random);

    view.shift += cv::Point2d(origin);
    const Box frame{shown.x0 + origin.x, shown.y0 + origin.y, shown.x1 + origin.x, shown.y1 + origin.y};
    std::vector<CropObject> objects;
    for (const Label& label : labels) {
        const cv::Point2d centre = view.map(label.circle.x, label.circle.y);
        // A round object's box keeps its size when it tilts.
        const cv::Point2d middle =
            view.map((label.box.x0 + label.box.x1) / 2, (label.box.y0 + label.box.y1) / 2);
        cv::Point2d half = cv::Point2d(label.box.width(), label.box.height()) * (view.scale / 2);
        if (view.sideways) std::swap(half.x, half.y);
        objects.push_back(
            {.circle = {centre.x, centre.y, label.circle.radius * view.scale},
             .box = {middle.x - half.x, middle.y - half.y, middle.x + half.x, middle.y + half.y},
             .frame = frame,
             .class_id = label.class_id,
             .crowd = label.crowd});
    }
    return objects;
}

}  // namespace circledet
