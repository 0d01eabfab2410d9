#include "train/run/teaching.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/core/utility.hpp>

#include "base/files.hpp"
#include "base/spread.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "circledet/dataset_tools.hpp"
#include "dataset/scratch.hpp"
#include "eval/matching.hpp"
#include "heads/change_classes.hpp"
#include "heads/dense_head.hpp"
#include "io/image.hpp"
#include "io/picture_names.hpp"
#include "train/adapt/skill.hpp"

namespace circledet {
namespace {

constexpr double seconds_between_frames = 0.5;

PlainPhotos read_source(const fs::path& source, int& unreadable, const Say& say) {
    const auto leave_out = [&](const std::string& failure) {
        say(failure + "; left out");
        ++unreadable;
    };
    if (!fs::exists(source)) throw Error(source.string() + ": there is no such folder or file");
    PlainPhotos plain{source};
    const auto add = [&](const fs::path& file, const std::shared_ptr<const fs::path>& scratch) {
        try {
            const cv::Size size = read_image_header(file).shown();
            plain.photos.push_back({.file = file,
                                    .readable = true,
                                    .width = size.width,
                                    .height = size.height,
                                    .split = "train",
                                    .scratch = scratch,
                                    .labelled = false});
        } catch (const Error& error) {
            leave_out(error.what());
        }
    };
    std::vector<std::string> videos;
    for (const fs::path& file : fs::is_directory(source) ? list_files(source) : std::vector{source}) {
        if (is_our_picture(file)) continue;
        if (is_video_name(file)) videos.push_back(file.string());
        if (is_photo_name(file)) add(file, nullptr);
    }
    if (!videos.empty()) {
        const auto scratch = make_scratch();
        const fs::path frames = *scratch / "frames";
        for (const std::string& failure : extract_frames(videos, seconds_between_frames, frames).failures)
            leave_out(failure);
        if (fs::exists(frames)) {
            for (const fs::path& file : list_files(frames)) add(file, scratch);
        }
    }
    if (plain.photos.empty()) throw Error(source.string() + ": the folder holds no photos or videos");
    return plain;
}

/// A large teacher takes seconds for each photo, so this says now and then how far it is.
ModelLabels label_all(const Detector& teacher, const std::vector<Photo>& photos,
                      const std::vector<std::string>& classes, const Say& say) {
    const std::ptrdiff_t at_once = std::ptrdiff_t{8} * cv::getNumThreads();
    ModelLabels labels;
    Stopwatch silence;
    for (auto first = photos.begin(); first != photos.end();) {
        if (silence.seconds() > 30) {
            silence.lap();
            say(fmt::format("{} of {} labelled", first - photos.begin(), photos.size()));
        }
        const auto last = std::ranges::next(first, at_once, photos.end());
        labels.merge(label_photos(teacher, {first, last}, classes));
        first = last;
    }
    return labels;
}

/// Labelling tools write no file for an empty photo, nor for one that the user has not come to yet.
ModelLabels label_unfinished(const Detector& teacher, const TrainingSet& set,
                             const std::vector<std::string>& classes, const Say& say) {
    std::vector<Photo> doubtful;
    std::size_t objects = 0;
    std::size_t labelled = 0;
    for (const std::vector<Photo>* split : {&set.train, &set.val}) {
        for (const Photo& photo : *split) {
            if (!photo.labelled) doubtful.push_back(photo);
            labelled += photo.labelled ? 1 : 0;
            objects += std::ranges::count_if(photo.labels, is_required);
        }
    }
    const ModelLabels sampled = label_photos(teacher, spread_evenly(doubtful, 24), classes);
    if (ratio(count_finds(sampled).objects, sampled.size()) <= ratio(objects, labelled) / 2) return {};
    say(
        fmt::format("{} no label file, yet seem as full of objects as the others, so a model labels them; "
                    "if they hold none, give them empty label files, or as TrainOptions::background",
                    counted(doubtful.size(), "photo") + (doubtful.size() == 1 ? " has" : " have")));
    return label_all(teacher, doubtful, classes, say);
}

void require_finds(const ModelLabels& labels, const fs::path& source, const Detector& teacher) {
    constexpr std::size_t enough_objects = 10;
    constexpr double least_share_of_photos = 0.05;
    const Finds finds = count_finds(labels);
    if (finds.objects >= std::min(enough_objects, labels.size()) &&
        ratio(finds.photos, labels.size()) >= least_share_of_photos)
        return;
    throw Error(
        fmt::format("{}: the teacher finds next to nothing here: {} in {}, and a model would only learn to "
                    "find nothing. It "
                    "knows {}; for other objects, label some photos, and for photos that hold none, use "
                    "TrainOptions::background",
                    source.string(), counted(finds.objects, "object"), counted(labels.size(), "photo"),
                    fmt::join(teacher.classes(), ", ")));
}

}  // namespace

std::vector<PlainPhotos> list_plain_photos(const std::vector<fs::path>& sources, int& unreadable,
                                           const Say& say) {
    std::vector<PlainPhotos> all;
    all.reserve(sources.size());
    for (const fs::path& source : sources) all.push_back(read_source(source, unreadable, say));
    return all;
}

ModelLabels ask_teacher(const Detector& teacher, double skill, const TrainingSet& set,
                        const std::vector<PlainPhotos>& unlabelled, const std::vector<std::string>& classes,
                        const Say& say) {
    if (!set.train.empty() && skill < knowing_skill) {
        if (unlabelled.empty()) return {};
        throw Error(fmt::format(
            "the teacher scores AP50 {:.0f} on the labelled photos, too little to label others; train on the "
            "labelled ones first, and go on from that model with TrainOptions::from",
            100 * skill));
    }
    ModelLabels all = label_unfinished(teacher, set, classes, say);
    for (const auto& [source, photos] : unlabelled) {
        say(fmt::format("labelling {} of {}", counted(photos.size(), "photo"), source.string()));
        ModelLabels labels = label_all(teacher, photos, classes, say);
        require_finds(labels, source, teacher);
        all.merge(labels);
    }
    return all;
}

std::vector<Photo> take_model_labelled(const ModelLabels& labels, TrainingSet& set,
                                       const std::vector<PlainPhotos>& unlabelled) {
    if (labels.empty()) return {};
    // A photo that people labelled, or that validates or tests, may lie in an unlabelled folder too.
    Hashes taken;
    std::vector<Photo> full;
    std::vector<Photo> empty;
    const auto take = [&](Photo photo, const std::string& hash) {
        if (!taken.insert(hash).second) return;
        photo.labels = labels.at(hash);
        const bool found = shows_object(photo);
        (found ? full : empty).push_back(std::move(photo));
    };
    for (const std::string& hash : hashes_of(set.test)) taken.insert(hash);
    for (std::vector<Photo>* split : {&set.val, &set.train}) {
        const std::vector<std::string> hashes = hashes_of(*split);
        std::vector<Photo> kept;
        for (std::size_t i = 0; i < hashes.size(); ++i) {
            Photo& photo = (*split)[i];
            if (!photo.labelled && labels.contains(hashes[i])) {
                take(std::move(photo), hashes[i]);
            } else {
                taken.insert(hashes[i]);
                kept.push_back(std::move(photo));
            }
        }
        *split = std::move(kept);
    }
    for (const PlainPhotos& plain : unlabelled) {
        const std::vector<std::string> hashes = hashes_of(plain.photos);
        for (std::size_t i = 0; i < hashes.size(); ++i) {
            if (labels.contains(hashes[i])) take(plain.photos[i], hashes[i]);
        }
    }
    append(full, spread_evenly(empty, (full.size() + 3) / 4));
    return full;
}

void require_labels_for(const std::vector<PlainPhotos>& unlabelled, const ModelLabels& labels) {
    for (const auto& [source, photos] : unlabelled) {
        const auto unknown = std::ranges::count_if(
            hashes_of(photos), [&](const std::string& hash) { return !labels.contains(hash); });
        if (unknown == 0) continue;
        throw Error(fmt::format(
            "{}: the run began without {} here; to train its model on what is new, use TrainOptions::from",
            source.string(), counted(unknown, "photo")));
    }
}

void require_known_classes(const ModelLabels& labels, const LossConfig& loss) {
    for (const auto& [hash, each] : labels) {
        if (loss.classes_apart || std::ranges::none_of(each, &Label::any_class)) continue;
        throw Error(
            "the teacher has other classes than the set, which needs a dense head and loss.classes_apart; "
            "TrainOptions::skip_unlabelled leaves out the set's photos that have no labels");
    }
}

std::vector<Photo> left_to_teacher(const std::vector<PlainPhotos>& unlabelled) {
    std::vector<Photo> photos;
    for (const PlainPhotos& plain : unlabelled) {
        for (Photo photo : plain.photos) {
            const Box frame = frame_of(photo.width, photo.height);
            photo.labels = {{.circle = circle_from_box(frame, frame), .box = frame, .crowd = true}};
            photos.push_back(std::move(photo));
        }
    }
    return photos;
}

Model read_map_teacher(const fs::path& file, const ModelInfo& student) {
    Model teacher = read_float_model(file);
    about(file, [&] {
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
