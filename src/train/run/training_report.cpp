#include "train/run/training_report.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgproc.hpp>

#include "io/image.hpp"
#include "report/overlay.hpp"
#include "report/palette.hpp"
#include "train/samples/batches.hpp"

namespace circledet {

namespace {

Picture draw_crop(Crop crop, const ModelInfo& info) {
    const std::vector<cv::Scalar> colours = class_colours(info.classes);
    std::vector<Mark> marks;
    std::map<std::string, int> counts;
    for (const CropObject& object : crop.objects) {
        const Box seen = intersection(object.box, object.frame);
        if (seen.area() == 0) continue;
        if (object.crowd) {
            cv::Mat ignored =
                crop.pixels(cv::Rect(cv::Point2d(seen.x0, seen.y0), cv::Point2d(seen.x1, seen.y1)) &
                            cv::Rect({}, crop.pixels.size()));
            ignored.convertTo(ignored, -1, 0.4, 150);
            ++counts["ignored"];
        } else {
            marks.push_back(
                {object.circle, crop.classes_known ? colours[object.class_id] : cv::Scalar::all(255)});
            ++counts[crop.classes_known ? info.classes[object.class_id] : "of no known class"];
        }
    }
    draw_marks(crop.pixels, marks);
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
    return {encode_image(crop.pixels, ".jpg", 85),
            parts.empty() ? "background" : fmt::format("{}", fmt::join(parts, ", "))};
}

}  // namespace

std::vector<Picture> draw_crops(const PhotoStore& photos, const Config& config, const ModelInfo& info) {
    constexpr int count = 24;
    std::vector<Picture> pictures;
    pictures.reserve(count);
    for (Crop& crop : make_crops(photos, config, 0, count))
        pictures.push_back(draw_crop(std::move(crop), info));
    return pictures;
}

void write_training_report(const RunState& state, const std::vector<Picture>& crops,
                           const std::filesystem::path& folder) {
    Plot loss{.name = "loss",
              .title = "Training loss",
              .x_label = "epoch",
              .y_label = "loss",
              .series = {{.name = "heatmap"}, {.name = "circle"}}};
    Plot validation{.name = "validation",
                    .title = "Validation",
                    .x_label = "epoch",
                    .y_label = "score",
                    .y_max = 1,
                    .series = {{.name = "AP50"}, {.name = "AP"}, {.name = "F1"}}};
    Plot rate{.name = "learning-rate",
              .title = "Learning rate",
              .x_label = "epoch",
              .y_label = "rate",
              .series = {{.name = "rate"}}};
    Table table{{"Epoch", "Minutes", "AP50", "AP", "F1", "Threshold", "Saved"}};
    const auto add_scores = [&](int epoch, double seconds, const Validation& scores, bool saved) {
        validation.series[0].points.emplace_back(epoch, scores.ap50);
        validation.series[1].points.emplace_back(epoch, scores.ap);
        validation.series[2].points.emplace_back(epoch, scores.f1);
        table.push_back({std::to_string(epoch), fmt::format("{:.1f}", seconds / 60), percent(scores.ap50),
                         percent(scores.ap), percent(scores.f1), fmt::format("{:.2f}", scores.threshold),
                         saved ? "yes" : ""});
    };
    if (state.start) add_scores(0, 0, *state.start, state.start_saved);
    for (const EpochRecord& row : state.log) {
        loss.series[0].points.emplace_back(row.epoch, row.heatmap_loss);
        loss.series[1].points.emplace_back(row.epoch, row.circle_loss);
        rate.series[0].points.emplace_back(row.epoch, row.learning_rate);
        if (row.validation) add_scores(row.epoch, row.seconds, *row.validation, row.best);
    }
    Page page("Training", folder);
    if (state.scored_on == ScoredOn::nothing) {
        page.add_plots({loss, rate});
        page.add_text("All photos are model-labelled, so there is nothing to measure accuracy against.");
    } else {
        page.add_plots({loss, validation, rate});
        page.add_heading("Validation");
        page.add_text(fmt::format("In percent, by circle IoU. model.onnx is the last one that was saved.{}{}",
                                  state.start ? " Epoch 0 is the starting model." : "",
                                  state.scored_on == ScoredOn::training_photos
                                      ? " These are the training photos, so the figures are too hopeful."
                                      : ""));
        page.add_table("validation", table);
    }
    page.add_heading("What it learns from");
    page.add_text(
        "The first crops, as the network sees them. Circles are taught as objects, in a colour for each "
        "class. "
        "Pale patches are ignored, and all else is taught as background.");
    page.add_gallery(crops);
    page.write("training.html");
}

}  // namespace circledet
