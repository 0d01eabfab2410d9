#include "train/adapt/model_labels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "detect/agreement.hpp"
#include "detect/scales.hpp"
#include "eval/matching.hpp"
#include "eval/reduced_search.hpp"
#include "model/model_info.hpp"
#include "train/adapt/skill.hpp"

namespace circledet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Circle, x, y, radius)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Box, x0, y0, x1, y1)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Label, circle, box, class_id, crowd, any_class)

namespace {

// As shares of the teacher's threshold.
constexpr double sure_from = 1.05;
constexpr double doubtful_from = 0.7;

/// In the teacher's finest view. Whatever its score, a smaller speck may be anything.
constexpr double least_sure_diameter = 20;

double finest_scale(const Detector& teacher, const Photo& photo) {
    const int planned =
        teacher.chooses_scales() ? planned_sizes({photo.width, photo.height}, teacher.working_size())[0] : 0;
    return std::max<double>(planned, std::numbers::sqrt2 * teacher.working_size()) /
           std::max(photo.width, photo.height);
}

/// An average over sizes is better than the teacher's own single pass, which is what a student can gain.
std::vector<Detection> detect_at_several_sizes(const Detector& teacher, const Photo& photo) {
    const double lowest = lowest_vote(teacher.threshold());
    const int middle = teacher.working_size();
    if (teacher.chooses_scales() && planned_sizes({photo.width, photo.height}, middle).size() > 1)
        return detect_in_file(teacher, photo, lowest);

    const ReducedImage image = read_reduced(photo.file, cvCeil(std::numbers::sqrt2 * middle));
    std::vector<ScaleResult> results;
    for (const double factor : {1 / std::numbers::sqrt2, 1.0, std::numbers::sqrt2}) {
        const int size = std::clamp(cvRound(factor * middle), min_working_size, max_working_size);
        results.push_back(
            {.scale = static_cast<double>(size) / std::max(photo.width, photo.height),
             .found = detect_in(image, teacher, {.threshold = lowest, .size = size, .ripeness = false})});
    }
    return suppress(merge_scales(results, teacher.threshold()), ModelInfo{}.suppression_iou);
}

}  // namespace

ModelLabels label_photos(const Detector& teacher, const std::vector<Photo>& photos,
                         const std::vector<std::string>& classes) {
    const auto label_of = [&](const Detection& found, double scale) {
        const auto named = std::ranges::find(classes, teacher.classes()[found.class_id]);
        return Label{.circle = found.circle,
                     .box = found.box.value_or(bounding_square(found.circle)),
                     .class_id = named == classes.end() ? 0 : static_cast<int>(named - classes.begin()),
                     .crowd = found.score < sure_from * teacher.threshold() ||
                              2 * found.circle.radius * scale < least_sure_diameter,
                     .any_class = named == classes.end() && classes.size() > 1};
    };
    std::vector<std::pair<std::string, std::vector<Label>>> labelled(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        try {
            labelled[i].first = content_hash(read_file(photos[i].file));
            const double scale = finest_scale(teacher, photos[i]);
            for (const Detection& found : detect_at_several_sizes(teacher, photos[i])) {
                if (found.score >= doubtful_from * teacher.threshold())
                    labelled[i].second.push_back(label_of(found, scale));
            }
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is named when the photos are decoded.
        }
    });
    return {labelled.begin(), labelled.end()};
}

Finds count_finds(const ModelLabels& labels) {
    Finds finds;
    for (const auto& [hash, each] : labels) {
        const auto sure = std::ranges::count_if(each, is_required);
        finds.objects += sure;
        finds.photos += sure > 0 ? 1 : 0;
    }
    return finds;
}

void write_model_labels(const ModelLabels& labels, const fs::path& file) {
    write_file(file, Json(labels).dump(), Durability::synced);
}

ModelLabels read_model_labels(const fs::path& file) {
    const Json json = read_json(file);
    return about(file, [&] { return json.get<ModelLabels>(); });
}

}  // namespace circledet
