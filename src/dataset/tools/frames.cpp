#include <cmath>

#include "circledet/dataset_tools.hpp"
#include "circledet/image.hpp"
#include "circledet/video.hpp"
#include "dataset/related_photos.hpp"
#include "dataset/write_dataset.hpp"

namespace circledet {

WriteSummary extract_frames(const std::vector<std::string>& videos, double seconds,
                            const std::filesystem::path& folder) {
    if (!(seconds > 0)) throw Error("the time between frames must be above 0");
    require_empty_folder(folder);
    UniqueStems stems;
    WriteSummary summary;
    for (const std::string& input : videos) {
        const std::string stem = stems.take(std::filesystem::path(without_password(input)).stem());
        try {
            const Video video = open_video(input);
            const double slack = 0.25 / video.frames_per_second;  // Time stamps are rounded.
            double due = 0;
            while (const std::optional<Frame> frame = video.next()) {
                if (frame->time + slack < due) continue;
                write_image(folder / (frame_name(stem, frame->index) + ".jpg"), frame->image);
                ++summary.written;
                due = (std::floor((frame->time + slack) / seconds) + 1) * seconds;
            }
        } catch (const Error& error) {
            summary.failures.emplace_back(error.what());
        }
    }
    return summary;
}

}  // namespace circledet
