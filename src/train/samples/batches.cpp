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

/// The photos of one round. People's labels come often enough to be a third of it beside a model's.
std::vector<std::size_t> round_of(const PhotoStore& photos) {
    std::vector<std::size_t> round(photos.size());
    std::iota(round.begin(), round.end(), 0);
    const auto model_labelled = static_cast<std::size_t>(std::ranges::count_if(
        round, [&](std::size_t i) { return !photos.photo(i).labelled && !photos.photo(i).labels.empty(); }));
    const std::vector<std::size_t> people = photos.labelled_by_people();
    for (std::size_t have = people.size(); have > 0 && 2 * have < model_labelled; have += people.size())
        round.insert(round.end(), people.begin(), people.end());
    return round;
}

/// The photo for each of `count` crops, from crop `first` of the run on.
std::vector<std::size_t> photos_for(std::uint64_t first, int count, const std::vector<std::size_t>& round,
                                    std::uint64_t seed) {
    std::vector<std::size_t> chosen;
    std::vector<std::size_t> order;
    for (std::uint64_t crop = first; crop < first + count; ++crop) {
        if (crop == first || crop % round.size() == 0) {
            order = round;
            Random({seed, photo_order, crop / round.size()}).shuffle(order);
        }
        chosen.push_back(order[crop % round.size()]);
    }
    return chosen;
}

bool lacks_class(const Label& label) {
    return label.any_class && !label.crowd;
}

struct Layout {
    std::vector<cv::Rect> parts;  ///< Each shows a photo.
    bool reframed = false;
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

std::vector<Crop> make_crops(const PhotoStore& photos, const Config& config, std::uint64_t first, int count) {
    const auto seed = static_cast<std::uint64_t>(config.seed);
    const std::vector<std::size_t> round = round_of(photos);
    const std::vector<std::size_t> chosen = photos_for(first, count, round, seed);
    std::vector<Crop> crops(count);
    for_each_index(crops.size(), [&](std::size_t i) {
        Random random({seed, crop_view, first + i});
        std::size_t photo = chosen[i];
        AugmentConfig augment = config.augment;
        const Layout layout = lay_out(augment, photos.photo(photo).labels, random);
        Crop& crop = crops[i];
        crop = {.pixels = cv::Mat3b(augment.crop, augment.crop), .reframed = layout.reframed};
        for (const cv::Rect& part : layout.parts) {
            const std::vector<Label>& labels = photos.photo(photo).labels;
            const auto seen =
                paint_view(photos.image(photo), labels, augment, random, crop.pixels(part), part.tl());
            crop.objects.insert(crop.objects.end(), seen.begin(), seen.end());
            crop.classes_known = crop.classes_known && std::ranges::none_of(labels, lacks_class);
            photo = round[random.index(round.size())];
        }
    });
    return crops;
}

Batch make_batch(const PhotoStore& photos, const Config& config, const ModelInfo& info,
                 std::uint64_t number) {
    const int side = config.augment.crop;
    const int count = config.schedule.batch;
    const auto bytes = std::size_t{3} * side * side;
    Batch batch{side, std::vector<std::uint8_t>(count * bytes), std::vector<Targets>(count), number};
    const Head head = head_of(info);
    std::vector<Crop> crops = make_crops(photos, config, number * count, count);
    for_each_index(crops.size(), [&](std::size_t i) {
        Crop& crop = crops[i];
        cv::cvtColor(crop.pixels, cv::Mat(side, side, CV_8UC3, &batch.pixels[i * bytes]), cv::COLOR_BGR2RGB);
        Targets& targets = batch.targets[i] = make_targets(head, std::move(crop.objects), side, config.loss);
        if (config.loss.classes_apart)
            targets["classes known"] = {{1, 1, 1}, {crop.classes_known ? 1.0F : 0.0F}};
        // The network is less sure of very small and very large objects, yet one threshold serves all sizes.
        if (!crop.reframed || !targets.contains("negative")) return;
        for (float& weight : targets.at("negative").values)
            weight *= static_cast<float>(config.loss.reframed_background);
    });
    return batch;
}

}  // namespace circledet
