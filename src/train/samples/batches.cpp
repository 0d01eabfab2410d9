#include "train/samples/batches.hpp"

#include <algorithm>
#include <numeric>

#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "heads/head.hpp"
#include "train/samples/augment.hpp"

namespace circledet {
namespace {

enum Stream : std::uint8_t { photo_order, crop_view };

/// The photo for each of `count` crops, from crop `first` of the run on.
std::vector<std::size_t> photos_for(std::uint64_t first, int count, std::size_t photos, std::uint64_t seed) {
    std::vector<std::size_t> chosen;
    std::vector<std::size_t> order(photos);
    for (std::uint64_t crop = first; crop < first + count; ++crop) {
        if (crop == first || crop % photos == 0) {
            std::iota(order.begin(), order.end(), 0);
            Random({seed, photo_order, crop / photos}).shuffle(order);
        }
        chosen.push_back(order[crop % photos]);
    }
    return chosen;
}

struct Layout {
    std::vector<cv::Rect> parts;  ///< Each shows a photo.
    bool reframed = false;        ///< Far outside the usual range of scales.
};

/// A crop shows one photo, two for a mosaic, or four for a wide view. That one also shrinks the photos, since
/// close-ups lack the fine clutter of distant foliage. In a close-up, the photo's largest object about fills
/// the crop.
Layout lay_out(AugmentConfig& augment, const std::vector<Label>& labels, Random& random) {
    const int side = augment.crop;
    if (augment.close_up > 0 && !labels.empty() && random.chance(augment.close_up)) {
        constexpr double sharp_enough = 5;
        const Label largest =
            std::ranges::max(labels, {}, [](const Label& label) { return label.circle.radius; });
        const double filling = std::min(side / (2 * largest.circle.radius), sharp_enough);
        augment.scale = {0.65 * filling, 1.3 * filling};
        augment.near_object = 1;
        return {.parts = {{0, 0, side, side}}, .reframed = true};
    }
    if (random.chance(augment.wide_view)) {
        augment.scale = augment.wide_scale;
        const int half = side / 2;
        return {.parts = {{0, 0, half, half},
                          {half, 0, half, half},
                          {0, half, half, half},
                          {half, half, half, half}},
                .reframed = true};
    }
    if (!random.chance(augment.mosaic)) return {.parts = {{0, 0, side, side}}};
    const int cut = cvRound(side * random.uniform(0.35, 0.65));
    if (random.chance(0.5)) return {.parts = {{0, 0, cut, side}, {cut, 0, side - cut, side}}};
    return {.parts = {{0, 0, side, cut}, {0, cut, side, side - cut}}};
}

}  // namespace

Batch make_batch(const PhotoStore& photos, const Config& config, const ModelInfo& info,
                 std::uint64_t number) {
    const int side = config.augment.crop;
    const int crops = config.schedule.batch;
    const auto pixels = static_cast<std::size_t>(side) * side;
    Batch batch{side, std::vector<std::uint8_t>(crops * pixels * 3), std::vector<Targets>(crops), number};
    const Head head = head_of(info);

    const auto seed = static_cast<std::uint64_t>(config.seed);
    const std::uint64_t first = number * crops;
    const std::vector<std::size_t> chosen = photos_for(first, crops, photos.size(), seed);
    for_each_index(chosen.size(), [&](std::size_t i) {
        Random random({seed, crop_view, first + i});
        const cv::Mat crop(side, side, CV_8UC3, &batch.pixels[i * pixels * 3]);
        std::vector<CropObject> objects;
        std::size_t photo = chosen[i];
        AugmentConfig augment = config.augment;
        const Layout layout = lay_out(augment, photos.photo(photo).labels, random);
        for (const cv::Rect& part : layout.parts) {
            const auto seen = paint_view(photos.image(photo), photos.photo(photo).labels, augment, random,
                                         crop(part), part.tl());
            objects.insert(objects.end(), seen.begin(), seen.end());
            photo = random.index(photos.size());
        }
        cv::cvtColor(crop, crop, cv::COLOR_BGR2RGB);
        batch.targets[i] = make_targets(head, std::move(objects), side, config.loss);
        // The network is less sure of very small and very large objects, yet one threshold serves all sizes.
        if (!layout.reframed) return;
        for (float& weight : batch.targets[i].at("negative").values)
            weight *= static_cast<float>(config.loss.reframed_background);
    });
    return batch;
}

}  // namespace circledet
