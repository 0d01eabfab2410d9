#include <cmath>

#include <fmt/format.h>

#include "circledet/dataset_tools.hpp"
#include "dataset/read_photo.hpp"
#include "dataset/related_photos.hpp"
#include "dataset/write_dataset.hpp"
#include "geometry/tiling.hpp"

namespace circledet {
namespace {

std::vector<Label> labels_in(const cv::Rect& tile, const std::vector<Label>& labels) {
    const Box frame = frame_of(tile.width, tile.height);
    std::vector<Label> inside;
    for (const Label& label : labels) {
        const Box moved{label.box.x0 - tile.x, label.box.y0 - tile.y, label.box.x1 - tile.x,
                        label.box.y1 - tile.y};
        const Box seen = intersection(moved, frame);
        if (seen.width() < 1 || seen.height() < 1) continue;
        Label& copy = inside.emplace_back(label);
        copy.box = seen;
        copy.circle = {label.circle.x - tile.x, label.circle.y - tile.y, label.circle.radius};
        copy.difficult = label.difficult || seen.area() < std::min(moved.area(), frame.area()) / 4;
    }
    return inside;
}

}  // namespace

WriteSummary tile_dataset(const Dataset& dataset, const TileOptions& options, const std::string& format,
                          const std::filesystem::path& folder) {
    if (options.size < 32 || !(options.overlap >= 0 && options.overlap <= 0.9)) {
        throw Error(
            fmt::format("tiles need a size of at least 32 and an overlap from 0 to 0.9, not {} and {}",
                        options.size, options.overlap));
    }
    const int overlap = static_cast<int>(std::ceil(options.size * options.overlap - 1e-9));
    SetWriter writer(format, folder, dataset.classes);
    UniqueStems stems;
    WriteSummary summary;
    for (const Photo& photo : dataset.photos) {
        cv::Mat image;
        try {
            image = read_photo(photo, 0).pixels;
        } catch (const Error& error) {
            summary.failures.emplace_back(error.what());
            continue;
        }
        const std::string stem = stems.take(photo.file);
        for (const int y : tile_starts(image.rows, options.size, overlap)) {
            for (const int x : tile_starts(image.cols, options.size, overlap)) {
                const cv::Rect tile = cv::Rect(x, y, options.size, options.size) & cv::Rect({}, image.size());
                write_image(writer.add({.file = tile_name(stem, x, y) + ".jpg",
                                        .width = tile.width,
                                        .height = tile.height,
                                        .split = photo.split,
                                        .labels = labels_in(tile, photo.labels),
                                        .attributes = photo.attributes}),
                            image(tile));
                ++summary.written;
            }
        }
    }
    summary.remarks = writer.finish();
    return summary;
}

}  // namespace circledet
