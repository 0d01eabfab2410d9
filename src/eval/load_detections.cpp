#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "dataset/photo_finder.hpp"
#include "eval/contender.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

using Found = std::unordered_map<const Photo*, const RawDetections*>;
using ByNumber = std::unordered_map<std::string, const Photo*>;

/// As yet without its class.
Detection shape_of(const RawDetection& raw, const Photo& photo) {
    const Box frame = photo.width > 0 ? frame_of(photo.width, photo.height) : Box{0, 0, 1e9, 1e9};
    return {.circle = raw.circle ? *raw.circle : circle_from_box(raw.box.value_or(Box{}), frame),
            .score = raw.score,
            .box = raw.box};
}

/// The number of labels that the file hits, if its image ids mean these photos.
std::ptrdiff_t hits_under(const ByNumber& photos, const DetectionFile& file) {
    std::vector<Sample> samples;
    for (const RawDetections& entry : file.photos) {
        if (!photos.contains(entry.image_id)) continue;
        Sample& sample = samples.emplace_back(photos.at(entry.image_id));
        for (const RawDetection& each : entry.detections)
            sample.predictions.push_back(shape_of(each, *sample.photo));
    }
    return std::ranges::count_if(match(samples, 1, {.any_class = true}).verdicts,
                                 [](const Verdict& each) { return each.label >= 0; });
}

/// What numeric image ids mean in this file: the set's COCO ids, or photos whose names are numbers. The file
/// does not say, so where both can be, the reading that agrees better with the labels is taken.
ByNumber numbering(const DetectionFile& file, const std::string& name,
                   const std::vector<const Photo*>& photos, std::vector<std::string>& notes) {
    ByNumber by_id;
    ByNumber by_stem;
    for (const Photo* photo : photos) {
        if (!photo->id.empty()) by_id.emplace(photo->id, photo);
        const std::string stem = photo->file.stem().string();
        if (!stem.empty())
            by_stem.emplace(stem.substr(std::min(stem.find_first_not_of('0'), stem.size() - 1)), photo);
    }
    const auto known = [&](const ByNumber& map) {
        return std::ranges::count_if(file.photos, [&](const RawDetections& each) {
            return each.image.empty() && map.contains(each.image_id);
        });
    };
    if (known(by_id) == 0) return by_stem;
    if (known(by_stem) == 0 || by_id == by_stem) return by_id;
    const bool stems = std::pair(hits_under(by_stem, file), known(by_stem)) >
                       std::pair(hits_under(by_id, file), known(by_id));
    notes.push_back(
        fmt::format("{}: its image ids could be the set's ids or the numbers in the photos' names; the {} "
                    "agree better with the labels, and are taken",
                    name, stems ? "names" : "ids"));
    return stems ? by_stem : by_id;
}

/// Pairs a file's entries with the set's photos. `expected` are those that the file is meant to be about.
Found pair_with_photos(const DetectionFile& file, const std::string& name, const Dataset& dataset,
                       const std::vector<const Photo*>& expected, std::vector<std::string>& notes) {
    std::vector<std::filesystem::path> files;
    files.reserve(dataset.photos.size());
    for (const Photo& photo : dataset.photos) files.push_back(photo.file);
    const PathIndex index(files);
    const ByNumber by_number = numbering(file, name, expected, notes);
    const auto photo_for = [&](const RawDetections& entry) -> const Photo* {
        if (entry.image.empty())
            return by_number.contains(entry.image_id) ? by_number.at(entry.image_id) : nullptr;
        std::vector<std::size_t> matches = index.find(portable_path(entry.image));
        if (matches.empty()) return nullptr;
        if (matches.size() > 1 && !expected.empty()) {
            std::erase_if(matches,
                          [&](std::size_t i) { return dataset.photos[i].split != expected[0]->split; });
        }
        if (matches.size() > 1)
            throw Error(fmt::format("{}: \"{}\" could be either of two photos; give its folder too", name,
                                    entry.image));
        return matches.empty() ? nullptr : &dataset.photos[matches[0]];
    };

    Found found;
    std::vector<std::string> unknown;
    for (const RawDetections& entry : file.photos) {
        const Photo* photo = photo_for(entry);
        if (photo == nullptr) {
            unknown.push_back(entry.image.empty() ? "id " + entry.image_id : entry.image);
        } else if (!found.emplace(photo, &entry).second) {
            throw Error(fmt::format("{}: there are two entries for {}", name, photo->file.string()));
        } else if (!entry.stated.empty() && photo->width > 0 &&
                   cv::Size(entry.stated) != cv::Size(photo->width, photo->height)) {
            throw Error(fmt::format("{}: its {} is {} x {}, but the set's is {} x {}", name, entry.image,
                                    entry.stated.width, entry.stated.height, photo->width, photo->height));
        }
    }
    if (unknown.empty()) return found;
    const std::string message =
        fmt::format("{}: {} not in the set, such as {}", name, counted(unknown.size(), "image"), unknown[0]);
    if (found.empty()) throw Error(message + "; that is all of them");
    notes.push_back(message + "; their detections are left out");
    return found;
}

Sample to_sample(const Photo* photo, const Found& found, std::unordered_map<std::string, int>& class_ids,
                 Contender& contender) {
    Sample sample{photo};
    const auto entry = found.find(photo);
    if (entry == found.end()) return sample;
    const auto id_of = [&](const std::string& name) {
        const auto [id, fresh] = class_ids.try_emplace(name, static_cast<int>(class_ids.size()));
        if (fresh) contender.classes.push_back(name);
        if (class_ids.size() > most_classes)
            throw Error(fmt::format("{}: it has more than {} classes", contender.name, most_classes));
        return id->second;
    };
    sample.predictions.reserve(entry->second->detections.size());
    for (const RawDetection& each : entry->second->detections) {
        Detection& detection = sample.predictions.emplace_back(shape_of(each, *photo));
        detection.class_id = id_of(each.name);
        for (const auto& [name, score] : each.class_scores) {
            const int id = id_of(name);
            detection.class_scores.resize(class_ids.size());
            detection.class_scores[id] = score;
        }
    }
    return sample;
}

}  // namespace

std::vector<Submission> read_submissions(const EvalOptions& options) {
    std::vector<Submission> submissions;
    for (std::size_t i = 0; i < options.detections.size(); ++i) {
        Submission& each =
            submissions.emplace_back(options.detections[i].string(), read_detections(options.detections[i]));
        if (options.val_detections.empty()) continue;
        each.val_name = options.val_detections[i].string();
        each.val = read_detections(each.val_name);
        if (each.val.coco != each.scored.coco)
            throw Error(each.val_name + ": expected the same format as " + each.name);
    }
    return submissions;
}

Contender load_detections(const Trial& trial, const Submission& submission, std::vector<std::string>& notes) {
    const auto& [name, detections, val_name, val] = submission;
    Contender contender{.name = name, .numbered_classes = detections.coco};
    std::unordered_map<std::string, int> class_ids;
    const Found found = pair_with_photos(detections, contender.name, *trial.dataset, trial.scored, notes);
    const auto covered = [](const std::vector<const Photo*>& photos, const Found& entries) {
        return static_cast<std::size_t>(
            std::ranges::count_if(photos, [&](const Photo* photo) { return entries.contains(photo); }));
    };
    const std::size_t present = covered(trial.scored, found);
    if (present == 0 && !found.empty())
        throw Error(contender.name +
                    ": all its images are in other splits than the one to score; see EvalOptions::split");
    if (present < trial.scored.size() && !detections.coco) {
        notes.push_back(fmt::format("{}: no line for {}, where it is taken to have found nothing",
                                    contender.name, counted(trial.scored.size() - present, "photo")));
    }
    for (const Photo* photo : trial.scored)
        contender.scored.push_back(to_sample(photo, found, class_ids, contender));

    const Found val_found =
        val_name.empty() ? found : pair_with_photos(val, val_name, *trial.dataset, trial.tuning, notes);
    if (covered(trial.tuning, val_found) == 0) return contender;
    for (const Photo* photo : trial.tuning) {
        if (detections.coco || val_found.contains(photo))
            contender.tuning.push_back(to_sample(photo, val_found, class_ids, contender));
    }
    return contender;
}

}  // namespace circledet
