#include "train/run/teaching.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "heads/change_classes.hpp"
#include "heads/dense_head.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

Photo photo_without_labels(const fs::path& file, bool known_empty) {
    const cv::Size size = read_image_header(file).shown();
    Photo photo{.file = file, .readable = true, .width = size.width, .height = size.height, .split = "train"};
    const Box frame = frame_of(size.width, size.height);
    if (!known_empty) photo.labels = {{.circle = circle_from_box(frame, frame), .box = frame, .crowd = true}};
    return photo;
}

}  // namespace

void add_photos_without_labels(TrainingSet& set, const TrainOptions& options,
                               const std::function<void(const std::string&)>& say) {
    if (!options.unlabelled.empty() && options.teacher.empty())
        throw Error("TrainOptions::unlabelled needs TrainOptions::teacher, to say what the photos hold");
    const auto add = [&](const fs::path& folder, bool known_empty) {
        std::vector<fs::path> files = list_files(folder);
        std::erase_if(files, [](const fs::path& file) { return !is_photo_name(file); });
        if (files.empty()) throw Error(folder.string() + ": the folder holds no photos");
        for (const fs::path& file : files) {
            try {
                set.train.push_back(photo_without_labels(file, known_empty));
            } catch (const Error& error) {
                say(std::string(error.what()) + "; left out");
                ++set.unreadable;
            }
        }
    };
    for (const fs::path& folder : options.background) add(folder, true);
    for (const fs::path& folder : options.unlabelled) add(folder, false);
}

std::optional<Model> read_teacher(const TrainOptions& options, const ModelInfo& student) {
    if (options.teacher.empty()) return std::nullopt;
    Model teacher = read_float_model(options.teacher);
    about(options.teacher, [&] {
        if (student.encoding.kind != DenseHead::kind || teacher.info.encoding != student.encoding)
            throw Error("a teacher and its student need the same head, with dense targets");
        if (!std::ranges::is_permutation(teacher.info.classes, student.classes)) {
            throw Error(fmt::format("the teacher's classes are {}, but the set's are {}",
                                    teacher.info.classes, student.classes));
        }
    });
    change_classes(teacher, student.classes);
    return teacher;
}

}  // namespace circledet
