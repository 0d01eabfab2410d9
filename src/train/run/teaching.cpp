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

void add_photos(const fs::path& folder, bool known_empty, std::vector<Photo>& photos) {
    const std::size_t before = photos.size();
    for (const fs::path& file : list_files(folder)) {
        if (!is_photo_name(file)) continue;
        Photo& photo = photos.emplace_back(Photo{.file = file, .split = "train"});
        try {
            const cv::Size size = read_image_header(file).shown();
            photo.readable = true;
            photo.width = size.width;
            photo.height = size.height;
        } catch (const Error&) {
            continue;
        }
        if (known_empty) continue;
        const Box frame = frame_of(photo.width, photo.height);
        photo.labels = {{.circle = circle_from_box(frame, frame), .box = frame, .crowd = true}};
    }
    if (photos.size() == before) throw Error(folder.string() + ": the folder holds no photos");
}

}  // namespace

std::vector<Photo> photos_without_labels(const TrainOptions& options) {
    if (!options.unlabelled.empty() && options.teacher.empty())
        throw Error("TrainOptions::unlabelled needs TrainOptions::teacher, to say what the photos hold");
    std::vector<Photo> photos;
    for (const fs::path& folder : options.background) add_photos(folder, true, photos);
    for (const fs::path& folder : options.unlabelled) add_photos(folder, false, photos);
    return photos;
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
