#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/dataset_tools.hpp"
#include "dataset/write_dataset.hpp"

namespace circledet {

WriteSummary convert_dataset(const Dataset& dataset, const std::string& format,
                             const std::filesystem::path& folder) {
    WriteSummary summary{.remarks = write_dataset(dataset, format, folder)};
    summary.written = std::ranges::count_if(dataset.photos, &Photo::readable);
    if (const std::size_t absent = dataset.photos.size() - summary.written; absent > 0) {
        summary.remarks.push_back(
            fmt::format("wrote only the labels of {} that could not be read", counted(absent, "photo")));
    }
    return summary;
}

WriteSummary split_dataset(Dataset dataset, const SplitOptions& options, const std::string& format,
                           const std::filesystem::path& folder) {
    require_empty_folder(folder);
    std::vector<std::string> remarks = assign_splits(dataset.photos, options);
    std::erase_if(dataset.photos, [](const Photo& photo) { return photo.split.empty(); });
    for (const auto& [name, photos] : by_split(dataset))
        remarks.push_back(fmt::format("{}: {}", name, counted(photos.size(), "photo")));
    WriteSummary summary = convert_dataset(dataset, format, folder);
    summary.remarks.insert(summary.remarks.begin(), remarks.begin(), remarks.end());
    return summary;
}

}  // namespace circledet
