#include "train/run/training_report.hpp"

#include <fmt/format.h>

#include "report/page.hpp"

namespace circledet {

void write_training_report(const std::vector<EpochRecord>& log, const std::filesystem::path& folder) {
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
    for (const EpochRecord& row : log) {
        loss.series[0].points.emplace_back(row.epoch, row.heatmap_loss);
        loss.series[1].points.emplace_back(row.epoch, row.circle_loss);
        rate.series[0].points.emplace_back(row.epoch, row.learning_rate);
        if (!row.validation) continue;
        const auto& [ap50, ap, f1, threshold] = *row.validation;
        validation.series[0].points.emplace_back(row.epoch, ap50);
        validation.series[1].points.emplace_back(row.epoch, ap);
        validation.series[2].points.emplace_back(row.epoch, f1);
        table.push_back({std::to_string(row.epoch), fmt::format("{:.1f}", row.seconds / 60), percent(ap50),
                         percent(ap), percent(f1), fmt::format("{:.2f}", threshold), row.best ? "yes" : ""});
    }
    Page page("Training", folder);
    page.add_plots({loss, validation, rate});
    page.add_heading("Validation");
    page.add_text("In percent, by circle IoU. model.onnx is the last one that was saved.");
    page.add_table("validation", table);
    page.write("training.html");
}

}  // namespace circledet
