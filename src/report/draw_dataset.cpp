#include <map>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "dataset/read_photo.hpp"
#include "dataset/write_dataset.hpp"
#include "report/class_captions.hpp"
#include "report/overlay.hpp"
#include "report/palette.hpp"

namespace circledet {
namespace {

void draw_labels(cv::Mat& image, const Photo& photo, const std::vector<std::string>& captions,
                 const std::vector<cv::Scalar>& colours) {
    std::vector<Mark> marks;
    std::map<int, int> counts;
    for (const Label& label : photo.labels) {
        marks.push_back({.circle = label.circle,
                         .colour = colours[label.class_id],
                         .detail = captions.size() > 1 ? captions[label.class_id] : ""});
        ++counts[label.class_id];
    }
    Legend legend;
    for (const auto& [id, count] : counts)
        legend.lines.push_back({fmt::format("{} {}", count, captions[id]), colours[id]});
    draw_marks(image, marks, legend);
}

}  // namespace

WriteSummary draw_dataset(const Dataset& dataset, const std::filesystem::path& folder) {
    require_empty_folder(folder);
    UniqueStems stems;
    std::vector<std::filesystem::path> files;
    files.reserve(dataset.photos.size());
    for (const Photo& photo : dataset.photos)
        files.push_back(folder / photo.split / (stems.take(photo.file) + ".jpg"));
    const std::vector<std::string> captions = class_captions(dataset.classes);
    const std::vector<cv::Scalar> colours = class_colours(dataset.classes);
    WriteSummary summary{.failures = std::vector<std::string>(files.size())};
    for_each_index(files.size(), [&](std::size_t i) {
        try {
            cv::Mat image = read_photo(dataset.photos[i], 0).pixels;
            draw_labels(image, dataset.photos[i], captions, colours);
            write_image(files[i], image);
        } catch (const Error& error) {
            summary.failures[i] = error.what();
        }
    });
    summary.written = std::erase(summary.failures, "");
    return summary;
}

}  // namespace circledet
